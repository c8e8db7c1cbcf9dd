//! Why work on a node ended early.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use redis::{ServerError, Value};

use crate::keyspace::Address;

/// How often a waiting thread looks up to see whether the scan has been halted.
pub const POLL: Duration = Duration::from_millis(50);

/// Each text says what happened and what to do about it, and follows the node's address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the scan was stopped")]
    Halted,
    /// Trying again may help.
    #[error("{0}")]
    Lost(String),
    /// Trying again will not help.
    #[error("{0}")]
    Refused(String),
}

impl Fault {
    /// What a reply that `command` should not have got means.
    pub fn from_reply(command: &str, reply: &Value) -> Self {
        let Value::ServerError(error) = reply else {
            return Self::Refused(format!(
                "its reply to {command} is not that of a Redis; if it is a proxy, connect to the \
                 servers behind it"
            ));
        };
        let words = quote(error);
        match error.code() {
            "LOADING" | "BUSY" | "MASTERDOWN" | "CLUSTERDOWN" | "TRYAGAIN" => {
                Self::Lost(format!("it cannot serve now ({words})"))
            }
            "NOAUTH" => Self::Refused(
                "it needs a password (NOAUTH); put it in the URL or in REDISCLI_AUTH".to_owned(),
            ),
            "NOPERM" => Self::Refused(format!(
                "this user may not run {command} (NOPERM); add +{} to its ACL",
                command.to_lowercase().replace(' ', "|")
            )),
            _ if words.contains("max number of clients") => Self::Lost(words),
            _ => Self::Refused(format!("it refused {command} ({words})")),
        }
    }

    /// The fault of a node to which keys were redirected, as that of the node that did so.
    pub fn via(self, peer: &Address) -> Self {
        let reword = |reason| format!("it redirects keys to {peer}, where {reason}");
        match self {
            Self::Halted => Self::Halted,
            Self::Lost(reason) => Self::Lost(reword(reason)),
            Self::Refused(reason) => Self::Refused(reword(reason)),
        }
    }

    /// `None` in place of a refusal, for a command that the scan can do without.
    pub fn unless_refused<T>(result: Result<T, Self>) -> Result<Option<T>, Self> {
        match result {
            Err(Self::Refused(_)) => Ok(None),
            result => result.map(Some),
        }
    }
}

/// The start of an error, before the server echoes any of our arguments.
fn quote(error: &ServerError) -> String {
    let details = error.details().unwrap_or("");
    let own_words = details.split(['\'', '`', '"', '.']).next().unwrap_or("");
    let words = format!("{} {own_words}", error.code());
    words.trim().chars().take(120).collect()
}

/// Whether a reply denies one key, where the command itself is allowed.
pub fn denies_key(error: &ServerError) -> bool {
    let denies_command = |details: &str| details.contains("permissions to run");
    error.code() == "NOPERM" && !error.details().is_some_and(denies_command)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Interrupt,
    TimeBudget,
    KeyBudget,
}

/// Stops every thread of a scan.
pub struct Halt {
    interrupt: Arc<AtomicBool>,
    deadline: Option<Instant>,
    cause: OnceLock<Cause>,
}

impl Halt {
    pub fn new(interrupt: Arc<AtomicBool>, budget: Option<Duration>) -> Self {
        Self {
            interrupt,
            deadline: budget.map(|budget| Instant::now() + budget),
            cause: OnceLock::new(),
        }
    }

    pub fn raise(&self, cause: Cause) {
        self.cause.get_or_init(|| cause);
    }

    /// What stopped a thread, if anything has.
    pub fn cause(&self) -> Option<Cause> {
        self.cause.get().copied()
    }

    pub fn check(&self) -> Result<(), Fault> {
        if self.interrupt.load(Ordering::Relaxed) {
            self.raise(Cause::Interrupt);
        } else if self.deadline.is_some_and(|end| Instant::now() >= end) {
            self.raise(Cause::TimeBudget);
        }
        self.cause().map_or(Ok(()), |_| Err(Fault::Halted))
    }

    pub fn sleep_until(&self, end: Instant) -> Result<(), Fault> {
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.check()?;
            std::thread::sleep(left.min(POLL));
        }
        Ok(())
    }
}
