//! Against two libraries that share no code with us, Cloudflare's `web-bot-auth` and `httpsig`.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use botauth_core::{Proof, RequestBuf};
use botauth_signer::{AgentForm, Algorithm, PrivateKey, Profile};
use httpsig::prelude::message_component::HttpMessageComponent;
use httpsig::prelude::{
    AlgorithmName, HttpSignatureBase, HttpSignatureHeaders, HttpSignatureParams, SecretKey,
};
use indexmap::IndexMap;
use web_bot_auth::components::{
    CoveredComponent, DerivedComponent, HTTPField, HTTPFieldParameters, HTTPFieldParametersSet,
};
use web_bot_auth::message_signatures::{MessageSigner, UnsignedMessage};

use crate::worker::*;

const SHARED_ALGORITHMS: [(Algorithm, AlgorithmName); 3] = [
    (Algorithm::Ed25519, AlgorithmName::Ed25519),
    (Algorithm::EcdsaP256, AlgorithmName::EcdsaP256Sha256),
    (Algorithm::EcdsaP384, AlgorithmName::EcdsaP384Sha384),
];

fn secret_of(key: &PrivateKey) -> Vec<u8> {
    let jwk = serde_json::to_value(key.private_jwk()).unwrap();
    URL_SAFE_NO_PAD.decode(jwk["d"].as_str().unwrap()).unwrap()
}

fn unsigned() -> RequestBuf {
    RequestBuf::new("POST", "example.com", "/find?q=1")
}

#[track_caller]
fn assert_verifies(request: RequestBuf, key: &PrivateKey) {
    let mut worker = Worker { now: SystemTime::now().into(), ..Worker::new() };
    let verdict = worker.settle(worker.visit(request, CRAWLER), &key_set(1, &[key.public_jwk()]));
    assert_eq!((verdict.proof, verdict.reasons.codes()), (Some(Proof::Signature), None));
}

/// A request, and how its `Signature-Agent` is covered.
struct Message(RequestBuf, Vec<HTTPFieldParameters>);

impl UnsignedMessage for Message {
    fn fetch_components_to_cover(&self) -> IndexMap<CoveredComponent, String> {
        let parameters = HTTPFieldParametersSet(self.1.clone());
        let agent = HTTPField { name: "signature-agent".into(), parameters };
        IndexMap::from([
            (
                CoveredComponent::Derived(DerivedComponent::Authority { req: false }),
                "example.com".into(),
            ),
            (CoveredComponent::Derived(DerivedComponent::Path { req: false }), "/find".into()),
            (CoveredComponent::HTTP(agent), format!("\"{SIGNER}\"")),
        ])
    }

    fn register_header_contents(&mut self, input: String, signature: String) {
        self.0.push("signature-input", format!("sig1={input}"));
        self.0.push("signature", format!("sig1={signature}"));
    }
}

#[test]
fn what_web_bot_auth_signs_verifies() {
    let member = vec![HTTPFieldParameters::Key("agent".into())];
    for (prefix, parameters) in [("", Vec::new()), ("agent=", member)] {
        let mut message = Message(unsigned(), parameters);
        message.0.push("signature-agent", format!("{prefix}\"{SIGNER}\""));
        let signer = MessageSigner {
            keyid: KEY.thumbprint().into(),
            nonce: "once".into(),
            tag: "web-bot-auth".into(),
        };
        let (lifetime, algorithm) =
            (Duration::from_mins(5), web_bot_auth::keyring::Algorithm::Ed25519);
        signer
            .generate_signature_headers_content(
                &mut message,
                lifetime,
                algorithm,
                &secret_of(&KEY)[..],
            )
            .unwrap();
        assert_verifies(message.0, &KEY);
    }
}

/// The components that our default profile covers, with a quoted `Signature-Agent`.
fn components() -> Vec<HttpMessageComponent> {
    let agent = format!(r#""signature-agent": "{SIGNER}""#);
    let lines = [r#""@method": POST"#, r#""@authority": example.com"#, r#""@path": /find"#, &agent];
    lines.into_iter().map(|line| line.try_into().unwrap()).collect()
}

#[test]
fn what_httpsig_signs_verifies() {
    for (ours, theirs) in SHARED_ALGORITHMS {
        let (key, components) = (PrivateKey::derive(ours, "httpsig").unwrap(), components());
        let ids: Vec<_> = components.iter().map(|component| component.id.clone()).collect();
        let mut params = HttpSignatureParams::try_new(&ids).unwrap();
        params.set_keyid(key.thumbprint()).set_alg(&theirs).set_tag("web-bot-auth");
        params.set_random_nonce().set_expires_with_duration(Some(300));
        let secret = SecretKey::from_bytes(&theirs, &secret_of(&key)).unwrap();
        let base = HttpSignatureBase::try_new(&components, &params).unwrap();
        let headers = base.build_signature_headers(&secret, Some("sig")).unwrap();

        let mut request = unsigned();
        request.push("signature-agent", format!("\"{SIGNER}\""));
        request.push("signature-input", headers.signature_input_header_value());
        request.push("signature", headers.signature_header_value());
        assert_verifies(request, &key);
    }
}

#[test]
fn httpsig_verifies_what_we_sign() {
    for (ours, theirs) in SHARED_ALGORITHMS {
        let (key, mut request) = (PrivateKey::derive(ours, "httpsig").unwrap(), unsigned());
        let profile = Profile { form: AgentForm::Quoted, ..Profile::new(SIGNER) };
        profile.sign(&key, &mut request, SystemTime::now().into()).unwrap();

        let [input, signature] =
            [1, 2].map(|line| str::from_utf8(&request.fields[line].1).unwrap());
        let headers = &HttpSignatureHeaders::try_parse(signature, input).unwrap()["sig1"];
        let base = HttpSignatureBase::try_new(&components(), headers.signature_params()).unwrap();
        let public = SecretKey::from_bytes(&theirs, &secret_of(&key)).unwrap().public_key();
        base.verify_signature_headers(&public, headers).unwrap();
    }
}
