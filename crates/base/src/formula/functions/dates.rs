//! Dates and times. A datetime with a zone is taken as its own clock showed it.

use jiff::civil::{Date, DateTime};

use super::{Body, Function, Origin, Prepared, Returns};
use crate::formula::coerce::{self, described, outside_the_calendar};
use crate::formula::evaluate::Arguments;
use crate::formula::problem::{Failure, Outcome};
use crate::table::temporal::SECOND;
use crate::table::{Kind, Moment, Value};
use crate::text::quoted;

const EPOCH: Date = Date::constant(1970, 1, 1);

const DATE: Function = Function { returns: Returns::Always(Kind::Date), ..Function::USUAL };
const PART: Function =
    Function { arguments: "date", returns: Returns::Always(Kind::Integer), ..Function::USUAL };

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "TODAY",
        help: "The local date when the run started.",
        example: "TODAY()",
        body: Body::Clock(|now| Value::Date(days_of(now.date()))),
        ..DATE
    },
    Function {
        name: "NOW",
        help: "The local date and time when the run started.",
        example: "NOW()",
        returns: Returns::Always(Kind::DateTime),
        body: Body::Clock(local),
        ..DATE
    },
    Function {
        name: "DATE",
        arguments: "year, month, day",
        help: "A date. Months and days past their ends run on into the next.",
        example: "DATE(2024, 14, 1)",
        body: Body::Row(|given| {
            let year = match given.whole(0)? {
                year @ 0..1900 => year + 1900,
                year @ 1900.. => year,
                _ => return Err(outside_the_calendar()),
            };
            coerce::date(days_of(first_of_month(year, given.whole(1)?)?) + given.whole(2)? - 1)
        }),
        ..DATE
    },
    Function {
        name: "TIME",
        arguments: "hour, minute, second",
        help: "A time of day.",
        example: "TIME(8, 90, 0)",
        returns: Returns::Always(Kind::Time),
        body: Body::Row(|given| match given.whole(0)? * 3600 + given.whole(1)? * 60 + given.whole(2)? {
            ..0 => Err(Failure::number("a time cannot be negative")),
            seconds => Ok(Value::Time(seconds % 86_400 * SECOND)),
        }),
        ..DATE
    },
    Function {
        name: "DATEVALUE",
        arguments: "text",
        help: "The date that text spells.",
        example: r#"DATEVALUE("31 Jan 2024")"#,
        body: Body::Row(date_value),
        ..DATE
    },
    Function {
        name: "YEAR",
        help: "The year.",
        example: r#"YEAR("2024-01-31")"#,
        body: Body::Row(|given| Ok(parts(given)?[0].into())),
        ..PART
    },
    Function {
        name: "MONTH",
        help: "The month, from 1 to 12.",
        example: r#"MONTH("2024-01-31")"#,
        body: Body::Row(|given| Ok(parts(given)?[1].into())),
        ..PART
    },
    Function {
        name: "DAY",
        help: "The day of the month.",
        example: r#"DAY("2024-01-31")"#,
        body: Body::Row(|given| Ok(parts(given)?[2].into())),
        ..PART
    },
    Function {
        name: "HOUR",
        arguments: "time",
        help: "The hour, from 0 to 23.",
        example: r#"HOUR("18:45:10")"#,
        body: Body::Row(|given| Ok((given.moment(0)?.nanos / SECOND / 3600).into())),
        ..PART
    },
    Function {
        name: "MINUTE",
        arguments: "time",
        help: "The minute of the hour.",
        example: r#"MINUTE("18:45:10")"#,
        body: Body::Row(|given| Ok((given.moment(0)?.nanos / SECOND / 60 % 60).into())),
        ..PART
    },
    Function {
        name: "SECOND",
        arguments: "time",
        help: "The second of the minute.",
        example: r#"SECOND("18:45:10")"#,
        body: Body::Row(|given| Ok((given.moment(0)?.nanos / SECOND % 60).into())),
        ..PART
    },
    Function {
        name: "WEEKDAY",
        arguments: "date, [type]",
        help: "The day of the week: from Sunday as 1 or, with type 2, from Monday as 1.",
        example: r#"WEEKDAY("2024-01-31", 2)"#,
        body: Body::Row(weekday),
        ..PART
    },
    Function {
        name: "WEEKNUM",
        arguments: "date, [type]",
        help: "The week of the year, where week 1 has 1 January. Weeks start on Sunday or, with type 2, on Monday.",
        example: r#"WEEKNUM("2027-01-03")"#,
        body: Body::Row(week_number),
        ..PART
    },
    Function {
        name: "ISOWEEKNUM",
        help: "The week of the year, where weeks start on Monday and week 1 has 4 January.",
        example: r#"ISOWEEKNUM("2027-01-01")"#,
        origin: Origin::NewerExcel,
        body: Body::Row(|given| Ok(i64::from(date_of(given.moment(0)?.days)?.iso_week_date().week()).into())),
        ..PART
    },
    Function {
        name: "EDATE",
        arguments: "date, months",
        help: "The same day so many months later, or the last of a shorter month.",
        example: r#"EDATE("2024-01-31", 1)"#,
        body: Body::Row(|given| {
            let (start, month) = months_later(given)?;
            Ok(Value::Date(days_of(month) + i64::from(start.day().min(month.days_in_month())) - 1))
        }),
        ..DATE
    },
    Function {
        name: "EOMONTH",
        arguments: "date, months",
        help: "The last day of the month so many months later.",
        example: r#"EOMONTH("2024-03-15", -1)"#,
        body: Body::Row(|given| Ok(Value::Date(days_of(months_later(given)?.1.last_of_month())))),
        ..DATE
    },
    Function {
        name: "DAYS",
        arguments: "end, start",
        help: "The days from one date to another.",
        example: r#"DAYS("2024-03-01", "2024-02-01")"#,
        origin: Origin::NewerExcel,
        body: Body::Row(|given| Ok((given.moment(0)?.days - given.moment(1)?.days).into())),
        ..PART
    },
    Function {
        name: "DATEDIF",
        arguments: "start, end, unit",
        help: r#"The whole years ("Y"), months ("M") or days ("D") between two dates, or the months past the years ("YM")."#,
        example: r#"DATEDIF("1990-06-15", "2024-06-14", "Y")"#,
        body: Body::Row(date_difference),
        ..PART
    },
    Function {
        name: "WORKDAY",
        arguments: "start, days, [holiday], ...",
        help: "The date so many working days later. Weekends and holidays do not count.",
        example: r#"WORKDAY("2024-12-24", 1, {"2024-12-25", "2024-12-26"})"#,
        body: Body::Row(workday),
        ..DATE
    },
    Function {
        name: "NETWORKDAYS",
        arguments: "start, end, [holiday], ...",
        help: "The working days from one date to another, both included.",
        example: r#"NETWORKDAYS("2024-01-01", "2024-01-31", "2024-01-01")"#,
        body: Body::Row(network_days),
        ..PART
    },
    Function {
        name: "LOCALTIME",
        arguments: "datetime, zone",
        help: "What a zone's clocks showed, as a date that Excel can hold. A time without a zone is taken as UTC.",
        example: r#"LOCALTIME("2024-07-01T10:00:00Z", "Europe/Berlin")"#,
        origin: Origin::Ours,
        returns: Returns::Always(Kind::DateTime),
        body: Body::Row(local_time),
        prepare: Some((&[1], find_zone)),
    },
];

fn days_of(date: Date) -> i64 {
    date.duration_since(EPOCH).as_secs() / 86_400
}

fn date_of(days: i64) -> Outcome<Date> {
    EPOCH.checked_add(jiff::SignedDuration::from_secs(days * 86_400)).map_err(|_| outside_the_calendar())
}

fn local(clock: DateTime) -> Value<'static> {
    let nanos = clock.time().duration_since(jiff::civil::Time::midnight()).as_nanos() as i64;
    Value::DateTime(Moment { days: days_of(clock.date()), nanos, offset: None })
}

/// The first day of a month that may lie outside 1 to 12.
fn first_of_month(year: i64, month: i64) -> Outcome<Date> {
    let year = year + (month - 1).div_euclid(12);
    let month = (month - 1).rem_euclid(12) + 1;
    if !(0..=9999).contains(&year) {
        return Err(outside_the_calendar());
    }
    Date::new(year as i16, month as i8, 1).map_err(|_| outside_the_calendar())
}

/// The year, month and day of the first argument.
fn parts(given: &Arguments) -> Outcome<[i64; 3]> {
    let value = given.operand(0)?;
    let date = date_of(coerce::moment(value, given.row.spelling)?.days)?;
    let is_serial = !matches!(value, Value::Date(_) | Value::DateTime(_) | Value::Text(_));
    if is_serial && date.year() < 1900 {
        // Excel's day 0, which is what an empty cell gives.
        return Ok([1900, 1, 0]);
    }
    Ok([date.year().into(), date.month().into(), date.day().into()])
}

/// The first argument, and the first day of the month that the second leads to.
fn months_later(given: &Arguments) -> Outcome<(Date, Date)> {
    let start = date_of(given.moment(0)?.days)?;
    Ok((start, first_of_month(start.year().into(), i64::from(start.month()) + given.whole(1)?)?))
}

fn date_value<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    match coerce::read(given.text(0)?, true, given.row.spelling)? {
        Some(Value::Date(days) | Value::DateTime(Moment { days, .. })) => Ok(Value::Date(days)),
        _ => Err(coerce::misfit(given.value(0)?, "a date")),
    }
}

/// Days from 1969-12-29, a Monday.
fn from_a_monday(days: i64) -> i64 {
    days + 3
}

fn weekday<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let day = from_a_monday(given.moment(0)?.days);
    // The day that the week starts on, with Monday as 0, and the number that this day gets.
    let (start, number) = match given.whole_or(1, 1)? {
        1 => (6, 1),
        2 => (0, 1),
        3 => (0, 0),
        kind @ 11..=17 => (kind - 11, 1),
        kind => {
            return Err(Failure::number(format!("WEEKDAY has the types 1 to 3 and 11 to 17, not {kind}")));
        }
    };
    Ok(((day - start).rem_euclid(7) + number).into())
}

fn week_number<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let date = date_of(given.moment(0)?.days)?;
    // The day that the week starts on, with Monday as 0.
    let start = match given.whole_or(1, 1)? {
        1 => 6,
        2 => 0,
        kind @ 11..=17 => kind - 11,
        21 => return Ok(i64::from(date.iso_week_date().week()).into()),
        kind => {
            return Err(Failure::number(format!("WEEKNUM has the types 1, 2, 11 to 17 and 21, not {kind}")));
        }
    };
    let week_of = |date: Date| (from_a_monday(days_of(date)) - start).div_euclid(7);
    Ok((week_of(date) - week_of(date.first_of_year()) + 1).into())
}

fn date_difference<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let (start, end) = (date_of(given.moment(0)?.days)?, date_of(given.moment(1)?.days)?);
    if end < start {
        return Err(Failure::number(format!("the end, {end}, is before the start, {start}")));
    }
    let month_of = |date: Date| i64::from(date.year()) * 12 + i64::from(date.month());
    let months = month_of(end) - month_of(start) - i64::from(end.day() < start.day());
    let unit = given.text(2)?;
    let count = match unit.to_ascii_uppercase().as_str() {
        "Y" => months / 12,
        "M" => months,
        "YM" => months % 12,
        "D" => days_of(end) - days_of(start),
        _ => {
            let cause = format!(r#"DATEDIF has the units "Y", "M", "YM" and "D", not {}"#, quoted(unit));
            return Err(Failure::number(cause));
        }
    };
    Ok(count.into())
}

/// A count of the weekdays before a day, from a fixed Monday.
fn weekdays_before(days: i64) -> i64 {
    let day = from_a_monday(days);
    day.div_euclid(7) * 5 + day.rem_euclid(7).min(5)
}

/// The weekdays among the holidays, as [`weekdays_before`] numbers them, in order and each once.
fn holidays(given: &Arguments) -> Outcome<Vec<i64>> {
    let mut holidays = Vec::new();
    for index in 2..given.count() {
        let days = given.moment(index)?.days;
        if from_a_monday(days).rem_euclid(7) < 5 {
            holidays.push(weekdays_before(days));
        }
    }
    holidays.sort_unstable();
    holidays.dedup();
    Ok(holidays)
}

fn workday<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let (start, count) = (given.moment(0)?.days, given.whole(1)?);
    let mut holidays = holidays(given)?;
    // The number of the nearest weekday in the direction of travel, and of the one to arrive on.
    let first = match count {
        0 => return Ok(Value::Date(start)),
        1.. => weekdays_before(start + 1),
        _ => {
            holidays.reverse();
            weekdays_before(start) - 1
        }
    };
    let mut last = first + count - count.signum();
    for holiday in holidays {
        if (first.min(last)..=first.max(last)).contains(&holiday) {
            last += count.signum();
        }
    }
    coerce::date(last.div_euclid(5) * 7 + last.rem_euclid(5) - from_a_monday(0))
}

fn network_days<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let (start, end) = (given.moment(0)?.days, given.moment(1)?.days);
    let weekdays = weekdays_before(start.min(end))..weekdays_before(start.max(end) + 1);
    let off = holidays(given)?.iter().filter(|holiday| weekdays.contains(holiday)).count() as i64;
    let count = weekdays.end - weekdays.start - off;
    Ok(if end < start { -count } else { count }.into())
}

fn find_zone(given: &Arguments) -> Outcome<Prepared> {
    let name = given.text(1)?;
    let unknown = |_| {
        Failure::value(format!("there is no time zone {}; one is named like \"Europe/Berlin\"", quoted(name)))
    };
    jiff::tz::TimeZone::get(name).map(Prepared::Zone).map_err(unknown)
}

fn local_time<'a>(given: &Arguments<'_, 'a>) -> Outcome<Value<'a>> {
    let value = given.value(0)?;
    if coerce::is_blank(value) {
        return Ok(Value::Empty);
    }
    let instant = coerce::moment(value, given.row.spelling)?.instant();
    let seconds = instant.div_euclid(i128::from(SECOND)) as i64;
    let timestamp = jiff::Timestamp::from_second(seconds)
        .map_err(|_| Failure::number(format!("{} is too far off for a time zone", described(value))))?;
    given.with_prepared(|prepared| {
        let Prepared::Zone(zone) = prepared else { unreachable!("LOCALTIME prepares a zone") };
        let offset = i128::from(zone.to_offset(timestamp).seconds()) * i128::from(SECOND);
        coerce::moment_at(instant + offset).map(Value::DateTime)
    })
}
