//! Whom we trust: the system's roots, and those of `--ca-file`.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use botauth_core::config::without_bom;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::NetworkError;
use crate::file::read_bounded;

/// Some twenty times a system's whole bundle.
const MAX_CA_FILE_BYTES: u64 = 4 << 20;

pub(super) struct Roots {
    certificates: Vec<CertificateDer<'static>>,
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
        let mut certificates = rustls_native_certs::load_native_certs().certs;
        certificates.retain(|certificate| store.add(certificate.clone()).is_ok());
        if let Some(path) = ca_file {
            let added = add_file(&mut store, path);
            certificates.extend(
                added.map_err(|problem| NetworkError::CaFile { path: path.into(), problem })?,
            );
        }
        if store.is_empty() {
            tracing::warn!(
                "no trusted roots, so every fetch will fail: install ca-certificates, or give --ca-file"
            );
        }
        Ok(Self { certificates, store: Arc::new(store), provider: Arc::new(provider) })
    }

    pub fn to_pem(&self) -> String {
        let pem = |der| format!("-----BEGIN CERTIFICATE-----\n{der}\n-----END CERTIFICATE-----\n");
        self.certificates.iter().map(|der| pem(STANDARD.encode(der))).collect()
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

fn add_file(
    store: &mut RootCertStore,
    path: &Path,
) -> Result<Vec<CertificateDer<'static>>, String> {
    let pem = read_bounded(path, MAX_CA_FILE_BYTES).map_err(|error| error.to_string())?;
    let certificates =
        CertificateDer::pem_slice_iter(without_bom(&pem)).collect::<Result<Vec<_>, _>>();
    let certificates = certificates.map_err(|_| "its PEM is damaged or cut short")?;
    if certificates.is_empty() {
        return Err("it has no line -----BEGIN CERTIFICATE----- in UTF-8 or ASCII".into());
    }
    for certificate in &certificates {
        store.add(certificate.clone()).map_err(|error| error.to_string())?;
    }
    Ok(certificates)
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
