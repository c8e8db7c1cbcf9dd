//! TLS, with certificates made for each test.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::{loaded, saw_all};
use crate::support::redis::Redis;
use crate::support::{Folder, Run};

fn named(name: &str, is_ca: IsCa) -> CertificateParams {
    let mut params = CertificateParams::new([name.to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = is_ca;
    params
}

/// `ca`, and `server` (for the name `host`) and `client` signed by it, each as .crt and .key.
fn certificates(host: &str) -> Folder {
    let folder = Folder::new();
    let params = named("ca", IsCa::Ca(BasicConstraints::Unconstrained));
    let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    folder.write("ca.crt", ca.pem());
    folder.write("trusted/ca.crt", ca.pem());
    folder.write("ca.key", ca.key().serialize_pem());
    for (file, name) in [("server", host), ("client", "client")] {
        let key = KeyPair::generate().unwrap();
        let cert = named(name, IsCa::NoCa).signed_by(&key, &ca).unwrap();
        folder.write(&format!("{file}.crt"), cert.pem());
        folder.write(&format!("{file}.key"), key.serialize_pem());
    }
    folder
}

fn config(folder: &Folder, identity: &str, wants_client: &str) -> String {
    let [cert, key] = ["crt", "key"].map(|kind| folder.path(&format!("{identity}.{kind}")));
    let ca = folder.path("ca.crt");
    format!(
        "port 0\ntls-port {{port}}\ntls-cert-file {cert:?}\ntls-key-file {key:?}\n\
         tls-ca-cert-file {ca:?}\ntls-auth-clients {wants_client}"
    )
}

fn server(folder: &Folder, identity: &str, wants_client: &str) -> (Redis, String) {
    let redis = loaded(&config(folder, identity, wants_client), 3000);
    let url = format!("rediss://127.0.0.1:{}", redis.port);
    (redis, url)
}

fn scan(folder: &Folder, url: &str, flags: &str) -> Run {
    let args = ["scan", url, "--format", "json"].into_iter();
    folder.run(&args.chain(flags.split_whitespace()).collect::<Vec<_>>())
}

#[test]
fn the_server_must_be_trusted() {
    let folder = certificates("127.0.0.1");
    let (redis, url) = server(&folder, "server", "no");
    for flags in ["--cacert ca.crt", "--cacertdir trusted", "--insecure"] {
        saw_all(scan(&folder, &url, flags), 3000);
    }
    saw_all(scan(&folder, &redis.url(), "--tls --cacert ca.crt"), 3000);
    let mut by_system_roots = folder.command(&["scan", &url, "--format", "json"]);
    saw_all(by_system_roots.env("SSL_CERT_FILE", "ca.crt").output().unwrap().into(), 3000);

    scan(&certificates("127.0.0.1"), &url, "--cacert ca.crt").exits(3).says("--cacert");
    scan(&folder, &redis.url(), "").exits(3).says("rediss://");
    scan(&folder, &url, "--cacert ca.key").exits(2).says("ca.key holds no certificate");
}

#[test]
fn the_certificate_must_hold_the_name() {
    let folder = certificates("cache.example");
    let (_redis, url) = server(&folder, "server", "no");
    scan(&folder, &url, "--cacert ca.crt").exits(3).says("--sni");
    saw_all(scan(&folder, &url, "--cacert ca.crt --sni cache.example"), 3000);
}

#[test]
fn a_self_signed_certificate_is_trusted_as_it_is() {
    let folder = certificates("127.0.0.1");
    let (_redis, url) = server(&folder, "ca", "no");
    saw_all(scan(&folder, &url, "--cacert ca.crt"), 3000);
}

#[test]
fn a_client_certificate_comes_from_flags_or_settings() {
    let folder = certificates("127.0.0.1");
    let (_redis, url) = server(&folder, "server", "yes");
    saw_all(scan(&folder, &url, "--cacert ca.crt --cert client.crt --key client.key"), 3000);
    scan(&folder, &url, "--cacert ca.crt").exits(3).says("--cert and --key");

    folder.write("ci/both.pem", folder.read("client.crt") + &folder.read("client.key"));
    folder.write("ci/redis.toml", "[redis]\ncacert = \"../ca.crt\"\ncert = \"both.pem\"\n");
    saw_all(scan(&folder, &url, "--config ci/redis.toml"), 3000);
}

#[test]
fn a_cluster_may_announce_addresses_under_a_certificate_for_its_name() {
    let folder = certificates("localhost");
    let more = "\ntls-cluster yes\ncluster-announce-ip 127.0.0.1";
    let node = super::cluster::lone_node(&(config(&folder, "server", "no") + more));
    let url = format!("rediss://localhost:{}", node.port);
    saw_all(scan(&folder, &url, "--cacert ca.crt"), 30);
}
