//! Structured-field dictionaries that borrow from the header, read through `sfv`'s visitors.
//!
//! `sfv`'s own types allocate for every key and string, which costs more than the rest of the
//! parsing together.

use sfv::visitor::{
    BareItemVisitor, DictionaryVisitor, EntryVisitor, InnerListVisitor, ItemVisitor,
    ParameterVisitor,
};
use sfv::{BareItemFromInput, KeyRef, ListSerializer, Parser};

use crate::Reason;

/// Three RSA signatures take 2 KiB.
const MAX_FIELD_BYTES: usize = 16 << 10;
/// For members, the items of a list, and parameters, repeats included. Real signatures have under ten
/// of each.
const MAX_ENTRIES: usize = 32;

/// Values by key, in order. As RFC 9651 has it, a repeated key keeps its place and takes the last
/// value.
#[derive(Debug, PartialEq)]
pub(super) struct Map<'a, T> {
    entries: Vec<(&'a KeyRef, T)>,
    inserted: usize,
}

pub(super) type Dictionary<'a> = Map<'a, Member<'a>>;
pub(super) type Params<'a> = Map<'a, BareItemFromInput<'a>>;

#[derive(Debug, PartialEq)]
pub(super) struct Item<'a> {
    pub value: BareItemFromInput<'a>,
    pub params: Params<'a>,
}

#[derive(Debug)]
pub(super) enum Member<'a> {
    Item(Item<'a>),
    List(Vec<Item<'a>>, Params<'a>),
}

pub(super) fn parse_dictionary(field: &[u8]) -> Result<Dictionary<'_>, Reason> {
    if field.len() > MAX_FIELD_BYTES {
        return Err(Reason::SignatureTooLarge);
    }
    let parsed = Parser::new(field).parse_dictionary_with_visitor(Map::new());
    let dictionary = parsed.map_err(|_| Reason::SignatureMalformed)?;
    let fits = |item: &Item<'_>| item.params.fits();
    let all_fit = dictionary.iter().all(|(_, member)| match member {
        Member::Item(item) => fits(item),
        Member::List(items, params) => {
            items.len() <= MAX_ENTRIES && params.fits() && items.iter().all(fits)
        }
    });
    if all_fit && dictionary.fits() { Ok(dictionary) } else { Err(Reason::SignatureTooLarge) }
}

impl<'a, T> Map<'a, T> {
    fn new() -> Self {
        Self { entries: Vec::new(), inserted: 0 }
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        self.iter().find(|(name, _)| name.as_str() == key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a KeyRef, &T)> {
        self.entries.iter().map(|(key, value)| (*key, value))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn fits(&self) -> bool {
        self.inserted <= MAX_ENTRIES
    }

    /// Past the limit the map is refused, so it stops searching and growing.
    fn insert(&mut self, key: &'a KeyRef, value: T) -> &mut T {
        self.inserted += 1;
        let found = || self.entries.iter().position(|(name, _)| *name == key);
        let index = if self.fits() { found().unwrap_or(self.len()) } else { 0 };
        match self.entries.get_mut(index) {
            Some(entry) => *entry = (key, value),
            None => self.entries.push((key, value)),
        }
        &mut self.entries[index].1
    }
}

impl Item<'_> {
    pub fn as_str(&self) -> Option<&str> {
        as_str(&self.value)
    }

    pub fn serialize(&self, out: &mut String) {
        ListSerializer::with_buffer(out).bare_item(&self.value).parameters(self.params.iter());
    }
}

pub(super) fn as_str<'a>(value: &'a BareItemFromInput<'_>) -> Option<&'a str> {
    match value {
        BareItemFromInput::String(text) => Some(text.as_str()),
        _ => None,
    }
}

pub(super) fn serialize_list(items: &[Item<'_>], params: &Params<'_>, out: &mut String) {
    let mut serializer = ListSerializer::with_buffer(out);
    let mut list = serializer.inner_list();
    for item in items {
        list.bare_item(&item.value).parameters(item.params.iter());
    }
    list.finish().parameters(params.iter());
}

impl Member<'_> {
    pub fn serialize(&self, out: &mut String) {
        match self {
            Self::Item(item) => item.serialize(out),
            Self::List(items, params) => serialize_list(items, params, out),
        }
    }
}

impl<'a> DictionaryVisitor<'a> for Dictionary<'a> {
    type Out = Self;

    fn entry(&mut self, key: &'a KeyRef) -> impl EntryVisitor<'a> {
        self.insert(key, Member::List(Vec::new(), Map::new()))
    }

    fn finish(self) -> Self {
        self
    }
}

impl<'a> EntryVisitor<'a> for &mut Member<'a> {
    fn item(self) -> impl ItemVisitor<'a> {
        move |value| {
            let member = self;
            *member = Member::Item(Item { value, params: Map::new() });
            match member {
                Member::Item(Item { params, .. }) | Member::List(_, params) => params,
            }
        }
    }

    fn inner_list(self) -> impl InnerListVisitor<'a> {
        match self {
            Member::List(items, params) => Some(ListBuilder { items, params }),
            Member::Item(_) => None,
        }
    }
}

struct ListBuilder<'m, 'a> {
    items: &'m mut Vec<Item<'a>>,
    params: &'m mut Params<'a>,
}

impl<'a> InnerListVisitor<'a> for ListBuilder<'_, 'a> {
    fn item(&mut self) -> impl ItemVisitor<'a> {
        let items = &mut *self.items;
        move |value| {
            let items = items;
            items.truncate(MAX_ENTRIES);
            &mut items.push_mut(Item { value, params: Map::new() }).params
        }
    }

    fn finish(self) -> impl ParameterVisitor<'a> {
        // Signatures have up to six parameters.
        self.params.entries.reserve(6);
        self.params
    }
}

impl<'a> ParameterVisitor<'a> for &mut Params<'a> {
    type Out = ();

    fn parameter(&mut self, key: &'a KeyRef) -> impl BareItemVisitor<'a> {
        move |value| {
            self.insert(key, value);
        }
    }

    fn finish(self) {}
}
