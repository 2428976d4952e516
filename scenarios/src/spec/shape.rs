//! A value that may be written as a word, a list or a map.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Unlike an untagged enum, it keeps the place and the cause of an error inside it.
#[derive(Clone, Debug)]
pub enum Shape<W, L, M = L> {
    Word(W),
    List(L),
    Map(M),
}

impl<W, T> Shape<W, T> {
    /// The value in full, where a word is short for one.
    pub fn expand(self, from_word: impl FnOnce(W) -> T) -> T {
        match self {
            Self::Word(word) => from_word(word),
            Self::List(value) | Self::Map(value) => value,
        }
    }
}

impl<'de, W, L, M> Deserialize<'de> for Shape<W, L, M>
where
    W: Deserialize<'de>,
    L: Deserialize<'de>,
    M: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Shapes(PhantomData))
    }
}

struct Shapes<T>(PhantomData<T>);

impl<'de, W, L, M> Visitor<'de> for Shapes<Shape<W, L, M>>
where
    W: Deserialize<'de>,
    L: Deserialize<'de>,
    M: Deserialize<'de>,
{
    type Value = Shape<W, L, M>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a word, a list or a map")
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Self::Value, E> {
        W::deserialize(word.into_deserializer()).map(Shape::Word)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        L::deserialize(SeqAccessDeserializer::new(list)).map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        M::deserialize(MapAccessDeserializer::new(map)).map(Shape::Map)
    }
}
