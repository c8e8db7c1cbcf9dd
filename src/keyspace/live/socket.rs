//! Sockets on which no wait outlasts the timeout or a halt.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::fault::{Halt, POLL};
use crate::keyspace::Address;

pub trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

pub struct Socket {
    stream: Box<dyn Stream>,
    patience: Patience,
}

#[derive(Clone)]
pub struct Patience {
    pub timeout: Duration,
    pub halt: Arc<Halt>,
}

impl Patience {
    /// Repeats `attempt`, which must wait no longer than [`POLL`], until it has a result.
    fn wait<T>(&self, mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        let started = Instant::now();
        loop {
            match attempt() {
                Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {}
                result => return result,
            }
            self.halt.check().map_err(io::Error::other)?;
            if started.elapsed() >= self.timeout {
                return Err(TimedOut.into());
            }
        }
    }
}

impl Socket {
    pub fn connect(address: &Address, patience: &Patience) -> io::Result<Self> {
        // Looking up a name has no timeout, so a thread that can be left behind does it.
        let (sender, receiver) = mpsc::channel();
        let (address, timeout) = (address.clone(), patience.timeout);
        std::thread::spawn(move || sender.send(dial(&address, timeout)));
        let dialled = || receiver.recv_timeout(POLL).or(Err(ErrorKind::WouldBlock))?;
        Ok(Self { stream: patience.wait(dialled)?, patience: patience.clone() })
    }
}

fn dial(address: &Address, timeout: Duration) -> io::Result<Box<dyn Stream>> {
    match address {
        Address::Tcp { host, port } => {
            let places: Vec<_> = (host.as_str(), *port).to_socket_addrs()?.collect();
            // An unroutable IPv6 address must leave time for the next one.
            let each = timeout / places.len().clamp(1, 2) as u32;
            let attempts = places.iter().map(|place| TcpStream::connect_timeout(place, each));
            let stream = super::first_success(attempts).ok_or(ErrorKind::NotFound)??;
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(POLL))?;
            stream.set_write_timeout(Some(POLL))?;
            Ok(Box::new(stream))
        }
        #[cfg(unix)]
        Address::Unix(path) => {
            let stream = std::os::unix::net::UnixStream::connect(path)?;
            stream.set_read_timeout(Some(POLL))?;
            stream.set_write_timeout(Some(POLL))?;
            Ok(Box::new(stream))
        }
        #[cfg(not(unix))]
        Address::Unix(_) => Err(ErrorKind::Unsupported.into()),
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patience.wait(|| self.stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patience.wait(|| self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
