//! The rules that a job must follow, as far as they can be told without opening anything.

mod inbox;
mod link;
mod output;
mod report;
mod steps;

pub(super) use link::idle_wave_keys;

use super::{Job, Resolved, Security, SecurityMode, at, secret};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::formula::{Formula, Mistake};
use crate::table::name_key;
use crate::text::{did_you_mean, quoted};

/// Everything that is wrong with a job.
pub fn check(job: &Job) -> Vec<Error> {
    let mut rules = Rules {
        job,
        resolved: job.resolve(),
        names: job.link_names(),
        prefix: String::new(),
        problems: Vec::new(),
    };
    rules.params();
    rules.formulas();
    rules.expect_every();
    rules.within("output", Rules::output);
    rules.require(
        !job.links.is_empty(),
        "link",
        "the job has no link",
        "add [[link]], and under it source = \"orders.csv\"",
    );
    let written = job.links.is_empty()
        || rules.resolved.links.iter().any(|link| link.is_written() && !link.shaping.repeat);
    rules.require(
        written,
        "link",
        "every link is a lookup table, a repeated sheet or not written",
        "add a link without key and repeat, or set write = true",
    );
    for index in 0..job.links.len() {
        rules.within(&format!("link.{index}"), |rules| rules.link(index));
    }
    rules.distinct_names();
    rules.within("workspace", Rules::workspace);
    rules.problems
}

/// Gathers problems. Keys are named from the table that is being checked.
struct Rules<'a> {
    job: &'a Job,
    resolved: Resolved,
    names: Vec<String>,
    prefix: String,
    problems: Vec<Error>,
}

impl Rules<'_> {
    fn within(&mut self, table: &str, check: impl FnOnce(&mut Self)) {
        let outer = self.prefix.len();
        self.prefix += &format!("{table}.");
        check(self);
        self.prefix.truncate(outer);
    }

    fn report<T>(&mut self, key: &str, result: Result<T>) -> Option<T> {
        let path = format!("{}{key}", self.prefix);
        result.map_err(|error| self.problems.push(at(error, path.trim_end_matches('.')))).ok()
    }

    fn refuse(&mut self, wrong: bool, key: &str, message: &str, hint: &str) {
        if wrong {
            self.report::<()>(key, Err(Error::invalid(message).hint(hint)));
        }
    }

    fn require(&mut self, right: bool, key: &str, message: &str, hint: &str) {
        self.refuse(!right, key, message, hint);
    }

    /// Refuses each of these keys that is set. `why` follows its name in the message.
    fn refuse_keys(&mut self, keys: &[(&str, bool)], why: &str, hint: &str) {
        for &(key, is_set) in keys {
            self.refuse(is_set, key, &format!("{key} {why}"), hint);
        }
    }

    fn listed_once(&mut self, key: &str, columns: &[String]) {
        for (index, column) in columns.iter().enumerate() {
            let twice = columns[..index].iter().any(|earlier| name_key(earlier) == name_key(column));
            self.refuse(twice, key, &format!("{} is listed twice", quoted(column)), "list each column once");
        }
    }

    fn positive(&mut self, key: &str, value: Option<u64>) {
        self.refuse(value == Some(0), key, &format!("{key} cannot be 0"), "give a number from 1");
    }

    fn params(&mut self) {
        for name in self.job.params.keys() {
            let key = format!("params.{name}");
            self.refuse(
                name == "n",
                &key,
                "a param cannot be called n",
                "{n} is the number of an output file",
            );
            let message = format!("{} cannot name a param", quoted(name));
            self.require(
                is_param_name(name),
                &key,
                &message,
                "use letters, digits, _ and -, starting with a letter",
            );
        }
        for (key, error) in self.job.calculate_params(self.resolved.now.unwrap_or_default()).1 {
            self.report::<()>(&key, Err(error));
        }
    }

    /// A formula's columns are checked when its source is opened; all else, now.
    fn formulas(&mut self) {
        for (key, text) in self.job.formulas() {
            let checked =
                Formula::parse(text).and_then(|formula| formula.check_params(&self.resolved.scope(&[])));
            self.report(&key, checked.map_err(Mistake::into_error));
        }
    }

    fn expect_every(&mut self) {
        let seconds = self.report("expect_every", self.job.expected_seconds());
        self.refuse(
            seconds == Some(Some(0)),
            "expect_every",
            "expect_every cannot be 0",
            "give a time such as \"1d\"",
        );
    }

    fn workspace(&mut self) {
        self.report("page_size", self.job.workspace.page_bytes());
        self.report("step_memory", self.job.workspace.step_bytes());
        self.positive("page_count", self.job.workspace.page_count);
    }

    /// Every `{name}` must be a param, or one of `also`.
    fn placeholders(&mut self, key: &str, text: &str, also: &[&str]) {
        let known: Vec<_> = self.job.params.keys().map(String::as_str).chain(also.iter().copied()).collect();
        for name in in_braces(text).filter(|name| is_param_name(name) && !known.contains(name)) {
            let hint = format!("define it under [params] or with --set params.{name}=VALUE");
            let params: Vec<_> = self.job.params.keys().collect();
            let hint =
                if params.is_empty() { hint } else { format!("{hint}; {}", did_you_mean(name, &params)) };
            let error = Error::invalid(format!("{{{name}}} is not a param")).hint(hint);
            self.report::<()>(key, Err(error.of_kind(ErrorKind::MissingParam(name.to_owned()))));
        }
    }

    fn path(&mut self, key: &str, typed: &str, also: &[&str]) {
        self.placeholders(key, typed, also);
        let path = self.job.expand(typed);
        if secret::holds_secret(&path) {
            let hint = "put it in an environment variable, and name that in password_env or under security";
            self.refuse(
                true,
                key,
                "a URL or a connection string cannot hold a password or a signature",
                hint,
            );
        } else if path.contains(char::is_control) {
            let message = format!("the path {} holds a control character", quoted(&path));
            let hint =
                "in double quotes \\t and \\n are escapes: write a Windows path with / or in single quotes";
            self.refuse(true, key, &message, hint);
        } else if !cfg!(windows) && (path.contains('\\') || path.get(1..3) == Some(":/")) {
            let message = format!("{} is a Windows path", quoted(&path));
            self.refuse(
                true,
                key,
                &message,
                "write it with / and without a drive letter, which works everywhere",
            );
        }
    }

    fn variable(&mut self, key: &str, name: Option<&str>) {
        let message = format!("{key} must be the name of an environment variable that is set");
        let hint = "put the secret in a variable such as REPORT_PASSWORD, and give that name here, without $";
        self.require(name.is_none_or(secret::is_variable_name), key, &message, hint);
    }

    fn security(&mut self, security: &Security) {
        let variables = [
            ("access_key_env", &security.access_key_env),
            ("secret_key_env", &security.secret_key_env),
            ("token_env", &security.token_env),
        ];
        for (key, name) in variables {
            self.variable(key, name.as_deref());
            let unused = name.is_some() && security.mode == SecurityMode::Internal;
            self.refuse(
                unused,
                key,
                &format!("{key} is not used with this machine's own credentials"),
                "add mode = \"external\"",
            );
        }
        let keyless = security.secret_key_env.is_none() && security.token_env.is_none();
        let hint = "name the variables in access_key_env and secret_key_env (S3), or secret_key_env or token_env (Azure)";
        self.refuse(
            security.mode == SecurityMode::External && keyless,
            "secret_key_env",
            "mode \"external\" needs credentials",
            hint,
        );

        let assumed = security.mode == SecurityMode::AssumeRole;
        let hint = "add role_arn = \"arn:aws:iam::ACCOUNT:role/NAME\"";
        self.refuse(
            assumed && security.role_arn.is_none(),
            "role_arn",
            "mode \"assume-role\" needs a role",
            hint,
        );
        self.refuse(
            !assumed && security.role_arn.is_some(),
            "role_arn",
            "the role would not be assumed",
            "add mode = \"assume-role\"",
        );
        // The pattern of RoleSessionName in the STS API.
        let legal = |name: &str| {
            (2..=64).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c))
        };
        let hint = "use 2 to 64 letters, digits and any of _+=,.@-, without spaces";
        self.require(
            security.session_name.as_deref().is_none_or(legal),
            "session_name",
            "AWS refuses this session name",
            hint,
        );
        if let Some(endpoint) = &security.endpoint {
            self.path("endpoint", endpoint, &[]);
        }
    }
}

fn in_braces(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0))
}

fn is_param_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}
