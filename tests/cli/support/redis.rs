//! Real Redis servers on free loopback ports. `TTLSCOPE_TEST_REDIS` chooses the binary.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use redis::{Connection, FromRedisValue};
use tempfile::TempDir;

/// A server that lives as long as this value.
pub struct Redis {
    pub port: u16,
    process: Child,
    folder: TempDir,
    config: String,
    flags: &'static [&'static str],
}

impl Redis {
    pub fn start() -> Self {
        Self::with("")
    }

    /// A server with these lines of redis.conf, in which `{port}` is the port chosen for it.
    pub fn with(config: &str) -> Self {
        Self::launch(config, &[])
    }

    pub fn sentinel(config: &str) -> Self {
        Self::launch(config, &["--sentinel"])
    }

    fn launch(config: &str, flags: &'static [&'static str]) -> Self {
        // Another test can take a port between our choosing and the server's binding it.
        let mut log = String::new();
        for _ in 0..20 {
            let (folder, port) = (TempDir::new().unwrap(), free_port());
            let config = config.replace("{port}", &port.to_string());
            let mut server = Self {
                process: spawn(folder.path(), port, &config, flags),
                port,
                folder,
                config,
                flags,
            };
            if server.came_up() {
                return server;
            }
            log = std::fs::read_to_string(server.folder.path().join("log")).unwrap();
        }
        panic!("Redis did not start:\n{log}");
    }

    /// The socket is in the server's own folder, so no other server can answer there.
    fn came_up(&mut self) -> bool {
        let mut exited = false;
        wait_until("Redis starts", || {
            exited = self.process.try_wait().unwrap().is_some();
            exited || self.answers()
        });
        !exited
    }

    fn answers(&self) -> bool {
        let ping = |mut link: Connection| redis::cmd("PING").exec(&mut link);
        match self.try_connect().and_then(ping) {
            Ok(()) => true,
            Err(error) => error.code() == Some("NOAUTH"),
        }
    }

    /// Ends the process at once, as a crash would.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Saves the data, kills the server and starts a new process on the same port.
    pub fn restart(&mut self) {
        self.run("SAVE");
        self.kill();
        wait_until("the port is free again", || {
            self.process = spawn(self.folder.path(), self.port, &self.config, self.flags);
            self.came_up()
        });
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("redis.sock")
    }

    fn try_connect(&self) -> redis::RedisResult<Connection> {
        redis::Client::open(format!("unix://{}", self.socket().display()))?.get_connection()
    }

    /// A connection as the default user.
    pub fn connect(&self) -> Connection {
        let mut link = self.try_connect().unwrap();
        let mut lines = self.config.lines();
        if let Some(password) = lines.find_map(|line| line.strip_prefix("requirepass ")) {
            let password = password.trim_matches('"');
            redis::cmd("AUTH").arg(password).exec(&mut link).unwrap();
        }
        link
    }

    /// The reply to a command whose arguments are separated by spaces.
    #[track_caller]
    pub fn query<T: FromRedisValue>(&self, command: &str) -> T {
        let words: Vec<_> = command.split(' ').collect();
        let reply = redis::Cmd::new().arg(words).query(&mut self.connect());
        reply.unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    #[track_caller]
    pub fn run(&self, command: &str) {
        self.query::<()>(command);
    }

    /// A field of INFO, such as `evicted_keys` or `cmdstat_scan`.
    pub fn info(&self, field: &str) -> Option<String> {
        self.query::<redis::InfoDict>("INFO all").get(field)
    }

    /// Sends many commands, each a list of arguments, on one connection.
    pub fn pipe<A: AsRef<[u8]>>(&self, commands: impl IntoIterator<Item = Vec<A>>) {
        let mut pipeline = redis::pipe();
        for arguments in commands {
            let arguments: Vec<&[u8]> = arguments.iter().map(AsRef::as_ref).collect();
            pipeline.add_command(redis::Cmd::new().arg(arguments).clone());
        }
        if !pipeline.is_empty() {
            pipeline.exec(&mut self.connect()).unwrap();
        }
    }

    /// Sets string keys in database 0, each with its TTL in milliseconds or none.
    pub fn load<K: AsRef<[u8]>>(&self, keys: impl IntoIterator<Item = (K, Option<u64>)>) {
        self.pipe(keys.into_iter().map(|(key, ttl_ms)| {
            let mut set = vec![b"SET".to_vec(), key.as_ref().to_vec(), b"v".to_vec()];
            if let Some(ttl_ms) = ttl_ms {
                set.extend([b"PX".to_vec(), ttl_ms.to_string().into_bytes()]);
            }
            set
        }));
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(folder: &Path, port: u16, config: &str, flags: &[&str]) -> Child {
    let socket = folder.join("redis.sock");
    let storage = if flags.is_empty() { "save \"\"\n" } else { "" };
    let config = format!("bind 127.0.0.1\nport {port}\nunixsocket {socket:?}\n{storage}{config}\n");
    std::fs::write(folder.join("redis.conf"), config).unwrap();
    let log = std::fs::File::create(folder.join("log")).unwrap();
    let binary = std::env::var_os("TTLSCOPE_TEST_REDIS").unwrap_or("redis-server".into());
    Command::new(&binary)
        .arg(folder.join("redis.conf"))
        .args(flags)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stderr(log.try_clone().unwrap())
        .stdout(log)
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start {binary:?}; tests/run installs it: {error}"))
}

/// A port that is free now, as is the one 10,000 above it, which a cluster node takes too. Both
/// lie below the range from which the system numbers outgoing connections.
fn free_port() -> u16 {
    let is_free = |port: u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(12_000..22_000))
        .find(|&port| is_free(port) && is_free(port + 10_000))
        .unwrap()
}

/// Polls until `done`. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(started.elapsed().as_secs() < 120, "gave up waiting: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
