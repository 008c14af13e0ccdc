//! Text as other systems export it.

use crate::table::Table;
use crate::written;

/// Checks every case before it fails, so that one run shows them all.
#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (content, keys, expected) in cases {
        let table = Table::of_file("in.txt", content, keys);
        match &table {
            Ok(table) if table.faults.is_empty() && table.text() == *expected => {}
            Ok(table) if table.faults.is_empty() => wrong.push(format!("{content:?}: {}", table.text())),
            _ => wrong.push(format!("{content:?}: {}", written(&table))),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn escapes_quotes_and_long_delimiters_are_detected_or_given() {
    let monitor = "item|n / 'Monitor 24\"'|3";
    let country = "name|code / 'Argentina'|'ar'";
    check(&[
        ("item,n\n\"Monitor 24\\\"\",3\n", "", monitor),
        ("item,n\n\"Monitor 24\\\"\",3\n", "escape = '\\'", monitor),
        ("a,n\n\"say \\\"hi\\\" now\",3\n", "", "a|n / 'say \"hi\" now'|3"),
        ("a,n\nDock\\, Sons,3\nC:\\x,4\n", "", "a|n / 'Dock, Sons'|3 / 'C:\\x'|4"),
        ("dir,n\n\"C:\\data\\\",3\n", "", "dir|n / 'C:\\data\\'|3"),
        ("'name','code'\n'Argentina','ar'\n", "", country),
        ("'age'\t'vote'\n36\t1\n20\t0\n", "", "age|vote / 36|1 / 20|0"),
        ("name,code\n'Argentina','ar'\n", "quote = \"'\"", country),
        ("name,code\n'Korea, South','kr'\n", "", "name|code / 'Korea, South'|'kr'"),
        ("a,b\n'tis,x\nit's,'00\n", "", "a|b / ''tis'|'x' / 'it's'|''00'"),
        ("a\tb\n\"Bowl\t1\nCup\t2\n", "", "a|b / '\"Bowl'|1 / 'Cup'|2"),
        ("id~|~item\n1~|~Bolt\n", "", "id|item / 1|'Bolt'"),
        ("id~|~item\n1~|~a|b~c\n", "delimiter = '~|~'", "id|item / 1|'a|b~c'"),
        ("id||item\n1||Bolt\n", "", "id|item / 1|'Bolt'"),
        (
            "\"Heads\"\n\"Year:\",\"2021\"\n\"Sex:\",\"All\"\n\n\"a\",\"b\",\"c\"\n\"x\",1,2\n\n\"\",\"Rounded to the nearest ten\"\n",
            "",
            "a|b|c / 'x'|1|2",
        ),
        ("id#item#n\n1#Bolt#4\n", "", "id|item|n / 1|'Bolt'|4"),
        ("id:item:n\n1:Bolt:4\n", "", "id|item|n / 1|'Bolt'|4"),
        ("Order #\nA#12\nA#13\n", "", "Order # / 'A#12' / 'A#13'"),
        ("id^item\n1^Bolt\n", "", "id|item / 1|'Bolt'"),
        ("x y z\n1 2.5 3\n10 2 30\n", "", "x|y|z / 1|2.5|3 / 10|2|30"),
        ("full name\nAl Bo\nCy Do\n", "", "full name / 'Al Bo' / 'Cy Do'"),
    ]);
    let late = format!("a,n\n{}\"say \\\"hi\\\" now\",3\n", "x,1\n".repeat(500));
    assert!(written(&Table::of_file("in.csv", late, "")).contains("set escape"));
}

#[test]
fn a_header_that_is_one_name_short_is_read_as_r_writes_it() {
    let expected = "Column_A|a|b / 'x'|1|2 / 'y'|3|4";
    check(&[
        ("\"a\",\"b\"\n\"x\",1,2\n\"y\",3,4\n", "", expected),
        ("\"a\" \"b\"\n\"x\" 1 2\n\"y\" 3 4\n", "", expected),
        ("a\tb\nx\t1\t2\ny\t3\t4\n", "", expected),
    ]);
    assert_eq!(Table::of_file("in.csv", "name,amount\nx,1,50\ny,2,75\n", "").unwrap().faults.len(), 2);
}

#[test]
fn the_delimiter_is_the_one_that_makes_the_table() {
    let cell = ["k;v;w"; 300].join("\n");
    check(&[
        (&format!("id,comment\n1,\"{cell}\"\n"), "", &format!("id|comment / 1|'{cell}'")),
        ("2\n1.5,7\n4,2.5\n", "", "Column_A|Column_B / 1.5|7 / 4|2.5"),
        ("2\n1.5 7\n4 2.5\n", "", "Column_A|Column_B / 1.5|7 / 4|2.5"),
        ("# one\n# two, more\nt;v\n1;5\n2;7\n# three\n# four\nk;a;b\n1;9;3\n", "", "t|v / 1|5 / 2|7"),
        ("a|b|c|d|e|f|g,h\ns|t|u|v|w|x|y,z\n", "", "a|b|c|d|e|f|g,h / 's'|'t'|'u'|'v'|'w'|'x'|'y,z'"),
        ("id,codes\n1,1|2|3|4\n2,5|6|7|8\n", "", "id|codes / 1|'1|2|3|4' / 2|'5|6|7|8'"),
    ]);
}

#[test]
fn rules_borders_and_spaces_are_no_part_of_a_list() {
    let expected = "Document|Posted on|Amount / 'Mill 1'|2024-01-31|1200.50 / 'B2'|2024-02-01|7.25";
    let forms = [
        "Open items\n-----------------------------------\n|Document  |Posted on |    Amount|\n\
         |---------------------------------|\n|Mill 1    |2024-01-31|  1,200.50|\n|B2        |2024-02-01|      7.25|\n\
         -----------------------------------\n",
        "+---+---+---+\n| Document | Posted on | Amount |\n+---+---+---+\n| Mill 1 | 2024-01-31 | 1200.50 |\n\
         | B2 | 2024-02-01 | 7.25 |\n+---+---+---+\n",
        " Document | Posted on  | Amount\n----------+------------+--------\n Mill 1   | 2024-01-31 |1200.50\n \
         B2       | 2024-02-01 |   7.25\n(2 rows)\n",
        "Document  Posted on     Amount\nMill 1    2024-01-31  1,200.50\nB2        2024-02-01      7.25\n",
        "Open items of all accounts    Page 1\n\nDocument  Posted on     Amount\nMill 1    2024-01-31  1,200.50\n\
         \u{C}Open items of all accounts    Page 2\n\nDocument  Posted on     Amount\nB2        2024-02-01      7.25\n\
         Total                 1,207.75\n",
        "Document Posted on   Amount\n-------- ---------- -------\nMill 1   2024-01-31 1200.50\nB2       2024-02-01    7.25\n\n\
         (2 rows affected)\n",
    ];
    check(&forms.map(|content| (content, "", expected)));
}

#[test]
fn fixed_widths_are_given_or_found() {
    let keys = "format = 'fixed'\nwidths = [3, 5, 2]";
    check(&[
        ("id name n \n007Zoë  12\n008Al B  4\n", keys, "id|name|n / '007'|'Zoë'|12 / '008'|'Al B'|4"),
        ("007Zoë  12\n", "widths = [3, 5, 2]\nheader = false", "Column_A|Column_B|Column_C / '007'|'Zoë'|12"),
        ("ab cd\nxy zw\n", "format = 'fixed'", "ab|cd / 'xy'|'zw'"),
    ]);
    assert_eq!(Table::of_file("in.txt", "id name n \n007Zoë  12 more\n", keys).unwrap().faults.len(), 1);

    let head = format!("item        qty\n{}", "Bolt          4\n".repeat(300));
    let wider = Table::of_file("in.txt", format!("{head}Hex nut  120000\nA very long name 5\n"), "").unwrap();
    assert_eq!(wider.lines[301], "'Hex nut'|120000");
    assert_eq!(wider.faults, ["303: the line does not fit the columns"]);
    let noted = Table::of_file("in.txt", format!("{head}These are all of the open items\n"), "").unwrap();
    assert_eq!((noted.lines.len(), noted.faults.len()), (301, 0));
}
