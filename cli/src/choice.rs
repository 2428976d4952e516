//! Arguments that take one of the core's own enums.

use std::fmt::Display;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A `value_parser` whose choices appear in help, errors and completions.
pub fn of<T>(choices: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Display + Send + Sync,
{
    PossibleValuesParser::new(choices.iter().map(T::to_string)).try_map(|name| {
        let chosen = choices.iter().find(|choice| choice.to_string().eq_ignore_ascii_case(&name));
        chosen.copied().ok_or("not one of the choices")
    })
}
