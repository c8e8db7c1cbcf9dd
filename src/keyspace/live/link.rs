//! One pipelined connection.

use std::collections::HashMap;
use std::io::{self, BufReader, ErrorKind, Write};
use std::time::{Duration, Instant};

use redis::{Cmd, FromRedisValue, Value};

use super::fault::Fault;
use super::reply;
use super::socket::{Patience, Socket, Stream};
use super::tls::{self, Tls};
use crate::keyspace::{Address, Credentials};
use crate::units;

/// Holds a page of names.
const READ_BUFFER: usize = 64 << 10;

/// Everything needed to connect to any node of one deployment.
#[derive(Clone)]
pub struct Dialer {
    pub tls: Option<Tls>,
    pub credentials: Credentials,
    pub patience: Patience,
    /// Whether a node has answered already, so that silence is no sign of a TLS mix-up.
    pub proven: bool,
}

impl Dialer {
    pub fn open(&self, address: &Address) -> Result<Link, Fault> {
        let socket = Socket::connect(address, &self.patience)
            .map_err(|error| self.broken(&error, "cannot connect"))?;
        let stream: Box<dyn Stream> = match &self.tls {
            Some(tls) => {
                let session = tls.session(address.host());
                let session = session.map_err(|error| Fault::Refused(error.to_string()))?;
                Box::new(rustls::StreamOwned::new(session, socket))
            }
            None => Box::new(socket),
        };
        let mut link = Link {
            stream: BufReader::with_capacity(READ_BUFFER, stream),
            dialer: self.clone(),
            line: Vec::new(),
            command: Cmd::new(),
            unsent: Vec::new(),
            database: 0,
            sent: 0,
            round_trip: Duration::MAX,
            has_answered: self.proven,
        };
        link.log_in()?;
        Ok(link)
    }

    pub fn with_credentials(&self, credentials: Credentials) -> Self {
        Self { credentials, ..self.clone() }
    }

    fn broken(&self, error: &io::Error, what: &str) -> Fault {
        let tls_error = error.get_ref().and_then(|inner| inner.downcast_ref());
        if let Err(halted) = self.patience.halt.check() {
            halted
        } else if let Some(error) = tls_error {
            Fault::Refused(tls::explain(error))
        } else if error.kind() == ErrorKind::TimedOut {
            let timeout = units::duration(self.patience.timeout.as_secs_f64());
            Fault::Lost(format!("{what} (no answer in {timeout}, the --timeout)"))
        } else {
            Fault::Lost(format!("{what} ({error})"))
        }
    }
}

pub struct Link {
    stream: BufReader<Box<dyn Stream>>,
    dialer: Dialer,
    /// These two are reused, to save allocations.
    line: Vec<u8>,
    command: Cmd,
    unsent: Vec<u8>,
    database: u32,
    /// Commands so far, to tell our load from that of other clients.
    pub sent: u64,
    /// The quickest exchange so far.
    pub round_trip: Duration,
    has_answered: bool,
}

impl Link {
    /// Adds a command, such as `MEMORY USAGE`, to the next write.
    pub fn queue(&mut self, command: &str, arguments: &[&[u8]]) {
        self.command.clear();
        for word in command.split(' ').map(str::as_bytes) {
            self.command.arg(word);
        }
        self.command.arg(arguments);
        self.command.write_packed_command(&mut self.unsent);
        self.sent += 1;
    }

    pub fn flush(&mut self) -> Result<(), Fault> {
        self.dialer.patience.halt.check()?;
        let written = self.stream.get_mut().write_all(&self.unsent);
        self.unsent.clear();
        let flushed = written.and_then(|()| self.stream.get_mut().flush());
        flushed.map_err(|error| self.broken(&error))
    }

    /// The next reply, which may be an error.
    pub fn receive(&mut self) -> Result<Value, Fault> {
        let reply =
            reply::read(&mut self.stream, &mut self.line).map_err(|error| self.broken(&error))?;
        self.has_answered = true;
        reply.ok_or_else(|| {
            Fault::Refused(
                "it does not speak the Redis protocol; check the port, and use rediss:// for TLS"
                    .to_owned(),
            )
        })
    }

    /// The next reply, which must be what `command` gives when it succeeds.
    pub fn expect<T: FromRedisValue>(&mut self, command: &str) -> Result<T, Fault> {
        parse(command, self.receive()?)
    }

    /// Sends one command and reads its reply. No other reply may be outstanding.
    pub fn exchange(&mut self, command: &str, arguments: &[&[u8]]) -> Result<Value, Fault> {
        let started = Instant::now();
        self.queue(command, arguments);
        self.flush()?;
        let reply = self.receive()?;
        self.round_trip = self.round_trip.min(started.elapsed());
        Ok(reply)
    }

    /// Runs one command, which must succeed.
    pub fn call<T: FromRedisValue>(
        &mut self,
        command: &str,
        arguments: &[&[u8]],
    ) -> Result<T, Fault> {
        parse(command, self.exchange(command, arguments)?)
    }

    /// As [`Self::call`], with `None` if the server lacks or denies the command.
    pub fn try_call<T: FromRedisValue>(
        &mut self,
        command: &str,
        arguments: &[&[u8]],
    ) -> Result<Option<T>, Fault> {
        let reply = self.exchange(command, arguments)?;
        if let Value::ServerError(error) = &reply
            && matches!(error.code(), "NOAUTH" | "DENIED")
        {
            return Err(Fault::from_reply(command, &reply));
        }
        Fault::unless_refused(parse(command, reply))
    }

    /// The default sections of INFO and these others. Redis 6.2 takes only one at a time.
    pub fn info(&mut self, sections: &[&str]) -> Result<Option<String>, Fault> {
        let Some(mut text) = self.try_call::<Vec<u8>>("INFO", &[])? else {
            return Ok(None);
        };
        for section in sections {
            let more = self.try_call::<Vec<u8>>("INFO", &[section.as_bytes()])?;
            text.extend(b"\r\n".iter().chain(more.iter().flatten()));
        }
        Ok(Some(String::from_utf8_lossy(&text).into_owned()))
    }

    /// A field of HELLO, which needs no permission.
    pub fn hello(&mut self, field: &str) -> Result<Option<String>, Fault> {
        let hello: Option<HashMap<String, Value>> = self.try_call("HELLO", &[b"2"])?;
        Ok(hello.and_then(|mut hello| redis::from_redis_value(hello.remove(field)?).ok()))
    }

    pub fn select(&mut self, database: u32) -> Result<(), Fault> {
        if database != self.database {
            self.call::<()>("SELECT", &[database.to_string().as_bytes()])?;
            self.database = database;
        }
        Ok(())
    }

    pub fn database(&self) -> u32 {
        self.database
    }

    /// No part of the reply is ever shown: a server that lacks AUTH echoes its arguments.
    fn log_in(&mut self) -> Result<(), Fault> {
        let Credentials { user, password } = self.dialer.credentials.clone();
        if user.is_none() && password.is_none() {
            return Ok(());
        }
        let mut arguments: Vec<_> = user.iter().map(String::as_bytes).collect();
        arguments.push(password.as_deref().unwrap_or_default());
        let Value::ServerError(error) = self.exchange("AUTH", &arguments)? else {
            return Ok(());
        };
        let says = |words| error.details().is_some_and(|text| text.starts_with(words));
        // One REDISCLI_AUTH often serves several servers, some of which need no password.
        if says("AUTH <password> called without") || says("Client sent AUTH, but no") {
            Ok(())
        } else if says("max number of clients") {
            Err(Fault::Lost("it has too many clients".to_owned()))
        } else if says("unknown command") {
            Err(Fault::Refused("it has no AUTH command; leave the password out".to_owned()))
        } else {
            Err(Fault::Refused(
                "authentication failed; check the user name and the password".to_owned(),
            ))
        }
    }

    fn broken(&self, error: &io::Error) -> Fault {
        if self.has_answered {
            return self.dialer.broken(error, "the connection was lost");
        }
        let remedy = match self.dialer.tls {
            Some(_) => "check that it uses TLS, and whether it wants --cert and --key",
            None => "if it uses TLS, connect with rediss://",
        };
        match self.dialer.broken(error, "it did not answer") {
            Fault::Lost(what) => Fault::Lost(format!("{what}; {remedy}")),
            fault => fault,
        }
    }
}

fn parse<T: FromRedisValue>(command: &str, reply: Value) -> Result<T, Fault> {
    match reply {
        Value::ServerError(_) => Err(Fault::from_reply(command, &reply)),
        _ => T::from_redis_value(reply).map_err(|_| Fault::from_reply(command, &Value::Nil)),
    }
}
