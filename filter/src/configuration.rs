//! The plugin's configuration, in either form that Envoy hands over.

use botauth_core::Config;
use botauth_core::config::ConfigError;
use prost::Message;
use prost_types::Struct;
use prost_types::value::Kind;
use serde_json::Value;

/// A `StringValue` comes as its text. A `Struct` comes as protobuf bytes, though Envoy's
/// documentation says JSON.
pub fn read(bytes: &[u8]) -> Result<Config, ConfigError> {
    match Struct::decode(bytes) {
        // Going through text keeps a second copy of the config's deserializer out of the module.
        Ok(message) => {
            Config::from_json(json(Some(Kind::StructValue(message))).to_string().as_bytes())
        }
        Err(_) => Config::from_json(bytes),
    }
}

fn json(kind: Option<Kind>) -> Value {
    match kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(value)) => value.into(),
        // A Struct has only doubles, and serde takes no double for an integer.
        Some(Kind::NumberValue(number)) if number.fract() == 0.0 => (number as i64).into(),
        Some(Kind::NumberValue(number)) => number.into(),
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::ListValue(list)) => list.values.into_iter().map(|it| json(it.kind)).collect(),
        Some(Kind::StructValue(map)) => {
            let mut object = serde_json::Map::new();
            for (key, value) in map.fields {
                object.insert(key, json(value.kind));
            }
            object.into()
        }
    }
}
