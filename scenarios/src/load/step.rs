//! Builds each step's request from what it and its case say.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;
use std::time::Duration;

use botauth_core::address::{ClientAddress, RangeSource};
use botauth_core::catalog::Bot;
use botauth_core::config::Place;
use botauth_core::signature::Signer;
use botauth_core::{ConfigError, Proof, RequestBuf, Timestamp};
use botauth_signer::{GOOGLE_AGENT, KeyId, Nonce, Profile};

use super::Stage;
use super::evidence::Genuine;
use crate::case::set_headers;
use crate::signing::Signing;
use crate::spec::{CaseSpec, SignatureSpec};
use crate::world::World;
use crate::{Step, Via};

const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

/// Where anyone but a real bot comes from.
const STRANGER: IpAddr = IpAddr::V4(Ipv4Addr::new(203, 0, 113, 99));

/// Each real bot has an address of its own, counted from here in the benchmarking range.
const FIRST_REAL: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);

static BLANK: LazyLock<CaseSpec> = LazyLock::new(CaseSpec::default);

/// A step, and the case that gives it whatever it leaves out.
pub(super) struct Written<'a> {
    pub own: &'a CaseSpec,
    pub place: Place,
    case: &'a CaseSpec,
    case_place: &'a Place,
}

impl<'a> Written<'a> {
    fn get<T: ?Sized>(&self, field: impl Fn(&'a CaseSpec) -> Option<&'a T>) -> Option<&'a T> {
        field(self.own).or_else(|| field(self.case))
    }

    /// A field, with the place where it is written.
    fn placed<T: ?Sized>(
        &self,
        key: &str,
        field: impl Fn(&'a CaseSpec) -> Option<&'a T>,
    ) -> Option<(&'a T, Place)> {
        let place = if field(self.own).is_some() { &self.place } else { self.case_place };
        Some((self.get(field)?, place.key(key)))
    }
}

/// A case without `steps` is its own one step.
pub(super) fn steps_of<'a>(
    case: &'a CaseSpec,
    case_place: &'a Place,
) -> Result<Vec<Written<'a>>, ConfigError> {
    let written = |own, place| Written { own, place, case, case_place };
    let steps: Vec<_> = match &case.steps {
        None => vec![written(&BLANK, case_place.clone())],
        Some(steps) => {
            let steps = steps.iter().enumerate();
            steps.map(|(index, own)| written(own, case_place.key("steps").index(index))).collect()
        }
    };
    let first = steps.first().ok_or_else(|| case_place.key("steps").error("there are no steps"))?;
    if first.own.replay || case.replay || case.wait > 0 {
        return Err(first.place.error("`replay` and `wait` are for a step that follows another"));
    }
    for Written { own, place, .. } in &steps {
        if own.name.is_some() || own.config.is_some() || own.at.is_some() || own.steps.is_some() {
            return Err(place.error("`name`, `config`, `at` and `steps` belong to the case"));
        }
    }
    Ok(steps)
}

impl Stage<'_> {
    /// The step, but for its world.
    pub(super) fn step(&mut self, written: &Written<'_>, line: u64) -> Result<Step, ConfigError> {
        let place = &written.place;
        let nothing = || place.error("missing key `expect`: without it this could never fail");
        let (expect, at) = written.placed("expect", |it| it.expect.as_ref()).ok_or_else(nothing)?;
        let repeat = written.get(|it| it.repeat.as_ref()).copied().unwrap_or(1);
        if repeat == 0 {
            return Err(place.key("repeat").error("must be 1 or more"));
        }
        let via = match self.site.client_address {
            ClientAddress::Connection => Via::Connection,
            ClientAddress::Forwarded => Via::Header,
        };
        let mut step = Step {
            line,
            world: World::default(),
            wait: Duration::from_secs(written.own.wait.into()),
            repeat,
            address: written.get(|it| it.address.as_ref()).copied().unwrap_or(STRANGER),
            via: written.get(|it| it.via.as_ref()).copied().unwrap_or(via),
            expectation: self.expectation(expect, &at)?,
            replay: written.own.replay,
            unsigned: self.bare_request(written)?,
            signings: Vec::new(),
            tamper: written.get(|it| it.tamper.as_ref()).cloned().unwrap_or_default(),
        };
        if let Some((signatures, place)) = written.placed("signed_by", |it| it.signed_by.given()) {
            for (index, spec) in signatures.iter().cloned().enumerate() {
                let spec = spec.expand(|signer| SignatureSpec { signer, ..Default::default() });
                self.sign(&mut step, spec, &place.index(index))?;
            }
        }
        let bot_token = self.impersonate(written, &mut step)?;
        if step.unsigned.view().field("user-agent").is_none() {
            let as_bot = bot_token.map(|token| format!("Mozilla/5.0 (compatible; {token})"));
            let given = written.get(|it| it.user_agent.as_deref());
            step.unsigned.push("user-agent", given.or(as_bot.as_deref()).unwrap_or(BROWSER));
        }
        step.request(Timestamp::default(), None).map_err(|error| place.error(error.to_string()))?;
        Ok(step)
    }

    fn bare_request(&self, written: &Written<'_>) -> Result<RequestBuf, ConfigError> {
        let own_host = match self.site.hosts.first().map(|host| host.as_str()) {
            None | Some("*") => "example.com".into(),
            Some(pattern) => pattern.replace('*', "www"),
        };
        let path = match written.placed("path", |it| it.path.as_deref()) {
            Some((path, place)) if !path.starts_with('/') => {
                return Err(place.error("must start with `/`; the host goes in `host`"));
            }
            path => path.map_or("/", |(path, _)| path),
        };
        let method = written.get(|it| it.method.as_deref()).unwrap_or("GET");
        let host = written.get(|it| it.host.as_deref()).unwrap_or(&own_host);
        let mut request = RequestBuf::new(method, host, path);
        if let Some(headers) = written.get(|it| it.headers.as_ref()) {
            set_headers(&mut request, headers);
        }
        Ok(request)
    }

    /// Applies `real` or `fake`, and returns the bot's User-Agent token.
    fn impersonate(
        &mut self,
        written: &Written<'_>,
        step: &mut Step,
    ) -> Result<Option<String>, ConfigError> {
        let names_bot = |spec: &CaseSpec| spec.real.is_some() || spec.fake.is_some();
        let (spec, place) = match names_bot(written.own) {
            true => (written.own, &written.place),
            false => (written.case, written.case_place),
        };
        let by = written.get(|it| it.by.as_ref()).copied();
        let bot = match (&spec.real, &spec.fake) {
            (Some(_), Some(_)) => return Err(place.error("give `real` or `fake`, not both")),
            (None, _) if written.own.by.or(spec.by).is_some() => {
                return Err(place.key("by").error("says how a `real` bot is proven; give `real`"));
            }
            (None, None) => return Ok(None),
            (None, Some(id)) => self.bot(id, &place.key("fake"))?,
            (Some(id), None) => {
                let (bot, place) = (self.bot(id, &place.key("real"))?, place.key("real"));
                let address = written.get(|it| it.address.as_ref()).copied();
                self.make_real(bot, by, address, step, &place)?;
                bot
            }
        };
        if spec.fake.is_some() && bot.user_agents.is_empty() {
            let problem = format!("{:?} has no User-Agent token to fake", bot.id);
            return Err(place.key("fake").error(problem));
        }
        Ok(bot.user_agents.first().cloned())
    }

    fn make_real(
        &mut self,
        bot: &Bot,
        by: Option<Proof>,
        address: Option<IpAddr>,
        step: &mut Step,
        place: &Place,
    ) -> Result<(), ConfigError> {
        let wants = |proof| by.is_none_or(|by| by == proof);
        let is_named = !bot.user_agents.is_empty();
        let own = Ipv4Addr::from_bits(FIRST_REAL.to_bits() + bot.index as u32).into();
        if let Some(source) = bot.ranges.first().filter(|_| is_named && wants(Proof::IpRange)) {
            step.address = address.unwrap_or(match source {
                RangeSource::Fixed(range) => range.addr(),
                RangeSource::List(_) => own,
            });
            self.cast.push(Genuine::Listed(source.to_string(), step.address));
        } else if let Some(name) = bot.dns.first().filter(|_| is_named && wants(Proof::ReverseDns))
        {
            // An address apart, since another step may put the bot's own in its list.
            let apart = Ipv4Addr::from_bits(FIRST_REAL.to_bits() + (1 << 16) + bot.index as u32);
            step.address = address.unwrap_or(apart.into());
            let label = format!("crawl-{}", step.address.to_string().replace(['.', ':'], "-"));
            self.cast.push(Genuine::Named(name.as_str().replace('*', &label), step.address));
        } else if !bot.signers.is_empty() && wants(Proof::Signature) {
            if step.signings.is_empty() {
                let spec = SignatureSpec { signer: bot.id.clone(), ..Default::default() };
                self.sign(step, spec, place)?;
            }
        } else {
            let how = by.map(|by| format!(" by {by}")).unwrap_or_default();
            return Err(place.error(format!("nothing can prove {:?}{how}", bot.id)));
        }
        Ok(())
    }

    fn sign(
        &mut self,
        step: &mut Step,
        spec: SignatureSpec,
        place: &Place,
    ) -> Result<(), ConfigError> {
        let url = self.signer_url(&spec.signer, place)?;
        let name = self.site.catalog.bot(&spec.signer).map_or(&spec.signer, |bot| &bot.id);
        let key = self.keyring.get(spec.key.as_ref().unwrap_or(name), place)?;
        self.cast.extend(Signer::parse(&url).map(|signer| Genuine::Key(signer, key.clone())));
        let usual = match url == GOOGLE_AGENT {
            true => Profile::google(),
            false => {
                Profile { label: format!("sig{}", step.signings.len() + 1), ..Profile::new(&url) }
            }
        };
        let has_own_agent = step.unsigned.view().field("signature-agent").is_some();
        let profile = Profile {
            label: spec.label.unwrap_or(usual.label),
            agent: Some(url).filter(|_| !has_own_agent),
            form: spec.form.unwrap_or(usual.form),
            components: spec.covers.unwrap_or(usual.components),
            lifetime: spec.lifetime.map_or(usual.lifetime, |secs| Duration::from_secs(secs.into())),
            nonce: if spec.nonce == Some(false) { Nonce::None } else { Nonce::Random },
            names_algorithm: spec.alg.unwrap_or(usual.names_algorithm),
            key_id: match spec.keyid.as_deref() {
                None => usual.key_id,
                Some("thumbprint") => KeyId::Thumbprint,
                Some("kid") => KeyId::Kid,
                Some(other) => KeyId::Given(other.into()),
            },
        };
        let SignatureSpec { created, input, base, .. } = spec;
        step.signings.push(Signing { key, profile, created, input, base });
        Ok(())
    }
}
