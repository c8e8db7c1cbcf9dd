//! Whom a TLS connection trusts, and who it says it is.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme,
};

use crate::config::redis::RedisSettings;

#[derive(Clone)]
pub struct Tls {
    config: Arc<ClientConfig>,
    sni: Option<ServerName<'static>>,
}

impl Tls {
    /// Reads the certificates. `host` is the one that the user named.
    pub fn new(settings: &RedisSettings, host: &str, insecure: bool) -> anyhow::Result<Self> {
        #[allow(deprecated, reason = "the post-quantum provider takes minutes to compile")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let name = |text: &str| {
            ServerName::try_from(text.to_owned())
                .with_context(|| format!("`{text}` is not a valid name for TLS; set --sni"))
        };
        let sni = settings.sni.as_deref().map(name).transpose()?;
        let named = sni.clone().map_or_else(|| name(host), Ok)?;
        let verifier = Verifier {
            trust: (!insecure).then(|| Trust::new(settings, named, &provider)).transpose()?,
            provider: provider.clone(),
        };
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match &settings.cert {
            Some(cert) => {
                let key = settings.key.as_ref().unwrap_or(cert);
                builder.with_client_cert_resolver(Arc::new(identity(cert, key, &provider)?))
            }
            None => {
                ensure!(settings.key.is_none(), "--key needs --cert");
                builder.with_no_client_auth()
            }
        };
        Ok(Self { config: Arc::new(config), sni })
    }

    pub fn session(&self, host: &str) -> anyhow::Result<ClientConnection> {
        let name = match &self.sni {
            Some(name) => name.clone(),
            None => ServerName::try_from(host.to_owned())?,
        };
        Ok(ClientConnection::new(self.config.clone(), name)?)
    }
}

/// A failed handshake, with its remedy.
pub fn explain(error: &Error) -> String {
    use CertificateError::{NotValidForName, NotValidForNameContext};
    let remedy = match error {
        Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
            "give a name that the certificate holds with --sni, or skip the check with --insecure"
        }
        Error::InvalidCertificate(_) => "give the certificate of the server's CA with --cacert",
        Error::AlertReceived(_) => "if it wants a client certificate, give --cert and --key",
        _ => "if it does not use TLS, connect with redis://",
    };
    format!("TLS failed ({error}); {remedy}")
}

fn certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let text = crate::config::read_text(path)?;
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    let found = found.ok().filter(|found| !found.is_empty());
    found.with_context(|| format!("{} holds no certificate in PEM", path.display()))
}

fn identity(
    cert: &Path,
    key: &Path,
    provider: &CryptoProvider,
) -> anyhow::Result<SingleCertAndKey> {
    let chain = certificates(cert)?;
    // The parser's own errors can quote the key.
    let secret = PrivateKeyDer::from_pem_slice(crate::config::read_text(key)?.as_bytes())
        .ok()
        .and_then(|secret| provider.key_provider.load_private_key(secret).ok())
        .with_context(|| format!("{} holds no unencrypted private key in PEM", key.display()))?;
    // Not `with_client_auth_cert`, which refuses the X.509 v1 that `openssl x509 -req` issues.
    Ok(CertifiedKey::new(chain, secret).into())
}

#[derive(Debug)]
struct Trust {
    chains: Arc<WebPkiServerVerifier>,
    /// The user's own certificates. A server may present one of them as it is: self-signed.
    pinned: Vec<CertificateDer<'static>>,
    /// Clusters announce their nodes by IP address, under a certificate for this name.
    named: ServerName<'static>,
}

impl Trust {
    fn new(
        settings: &RedisSettings,
        named: ServerName<'static>,
        provider: &Arc<CryptoProvider>,
    ) -> anyhow::Result<Self> {
        let file = settings.cacert.as_deref().map(certificates).transpose()?;
        let mut pinned = file.unwrap_or_default();
        if let Some(folder) = &settings.cacertdir {
            let found = rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs;
            ensure!(!found.is_empty(), "{} holds no certificate in PEM", folder.display());
            pinned.extend(found);
        }
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(if pinned.is_empty() {
            rustls_native_certs::load_native_certs().certs
        } else {
            pinned.clone()
        });
        let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .context("there is no certificate to trust; give the server's CA with --cacert")?;
        Ok(Self { chains, pinned, named })
    }
}

/// Without `trust`, any server is accepted.
#[derive(Debug)]
struct Verifier {
    trust: Option<Trust>,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        cert: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{Expired, ExpiredContext};
        let Some(trust) = &self.trust else {
            return Ok(ServerCertVerified::assertion());
        };
        let chains = &trust.chains;
        let verify = |name| chains.verify_server_cert(cert, intermediates, name, ocsp, now);
        match verify(host).or_else(|_| verify(&trust.named)) {
            expired @ Err(Error::InvalidCertificate(Expired | ExpiredContext { .. })) => expired,
            Err(_) if trust.pinned.contains(cert) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        self.trust.as_ref().map_or(Ok(HandshakeSignatureValid::assertion()), |_| {
            verify_tls12_signature(message, cert, signature, algorithms)
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        self.trust.as_ref().map_or(Ok(HandshakeSignatureValid::assertion()), |_| {
            verify_tls13_signature(message, cert, signature, algorithms)
        })
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = &self.provider.signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}
