//! Whom we trust: the system's roots, and those of `--ca-file`.

use std::fs;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use botauth_core::config::without_bom;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::NetworkError;

pub(super) struct Roots {
    store: Arc<RootCertStore>,
    provider: Arc<CryptoProvider>,
}

impl Roots {
    pub fn load(ca_file: Option<&Path>) -> Result<Self, NetworkError> {
        #[expect(deprecated, reason = "ring builds without cmake, and all that we fetch is public")]
        let provider = ring::default_provider();
        // The Redis client can use only the provider of the process. An error means that one is set.
        let _ = provider.clone().install_default();

        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        if let Some(path) = ca_file {
            add_file(&mut store, path)
                .map_err(|problem| NetworkError::CaFile { path: path.into(), problem })?;
        }
        if store.is_empty() {
            tracing::warn!(
                "no trusted roots, so every fetch will fail: install ca-certificates, or give --ca-file"
            );
        }
        Ok(Self { store: Arc::new(store), provider: Arc::new(provider) })
    }

    pub fn config(&self) -> Result<ClientConfig, Error> {
        let builder = ClientConfig::builder_with_provider(self.provider.clone());
        let builder = builder.with_safe_default_protocol_versions()?;
        Ok(builder.with_root_certificates(self.store.clone()).with_no_client_auth())
    }

    /// Checks certificates against `address`, whichever address was dialled.
    pub fn config_for(&self, address: IpAddr) -> Result<ClientConfig, Error> {
        let verifier =
            WebPkiServerVerifier::builder_with_provider(self.store.clone(), self.provider.clone());
        let verifier = verifier.build().map_err(|error| Error::General(error.to_string()))?;
        let mut config = self.config()?;
        config.dangerous().set_certificate_verifier(Arc::new(Renamed(verifier, address.into())));
        Ok(config)
    }
}

fn add_file(store: &mut RootCertStore, path: &Path) -> Result<(), String> {
    let pem = fs::read(path).map_err(|error| error.to_string())?;
    let before = store.len();
    for certificate in CertificateDer::pem_slice_iter(without_bom(&pem)) {
        let certificate = certificate.map_err(|_| "its PEM is damaged or cut short")?;
        store.add(certificate).map_err(|error| error.to_string())?;
    }
    match store.len() > before {
        true => Ok(()),
        false => Err("it has no line -----BEGIN CERTIFICATE----- in UTF-8 or ASCII".into()),
    }
}

/// The usual checks, against another name.
#[derive(Debug)]
struct Renamed(Arc<WebPkiServerVerifier>, ServerName<'static>);

impl ServerCertVerifier for Renamed {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _dialled: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.0.verify_server_cert(end_entity, intermediates, &self.1, ocsp_response, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
