//! An element of XML as a tree, which can be edited and written back with all that is not understood kept.
//!
//! Names are local: writers choose their own prefixes, and strict files their own namespaces.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::escape::{escape, partial_escape};
use quick_xml::events::BytesStart;
use quick_xml::events::attributes::Attribute;

use crate::range::Area;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

/// An element. Its start tag is held as it is spelt.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    tag: BytesStart<'static>,
    /// Its text and its elements, in order.
    pub nodes: Vec<Node>,
}

/// Something inside an element.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// Text, with its entities resolved.
    Text(String),
    /// An element.
    Element(Element),
}

impl Default for Element {
    fn default() -> Self {
        Element::new("")
    }
}

impl From<BytesStart<'_>> for Element {
    fn from(tag: BytesStart) -> Self {
        Element { tag: tag.into_owned(), nodes: Vec::new() }
    }
}

/// A tag's attributes, by their names without prefixes.
#[inline]
pub fn attributes<'a>(tag: &'a BytesStart) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
    spelt_attributes(tag).map(|found| (local_name(found.key.0), normalized(found)))
}

/// Names are so short that a plain loop finds their colon soonest.
#[inline(always)]
fn local_name(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

/// A tag's attributes as they are spelt.
fn spelt_attributes<'a>(tag: &'a BytesStart) -> impl Iterator<Item = Attribute<'a>> {
    let mut attributes = tag.attributes();
    attributes.with_checks(false);
    attributes.map_while(Result::ok)
}

#[inline(always)]
fn normalized(attribute: Attribute<'_>) -> Cow<'_, str> {
    if !attribute.value.bytes().any(|byte| byte == b'&' || byte < b' ') {
        return attribute.value;
    }
    attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value)
}

impl Element {
    /// An empty element.
    pub fn new(tag: &str) -> Element {
        BytesStart::new(tag).into()
    }

    /// An empty element in the same namespace as this one.
    pub fn sibling(&self, name: &str) -> Element {
        Element::new(&format!("{}{name}", self.prefix()))
    }

    /// Such as `x:`, or empty.
    pub fn prefix(&self) -> &str {
        let name = self.tag.name().0;
        name.find(':').map_or("", |at| &name[..=at])
    }

    /// Its start tag.
    pub fn tag(&self) -> &BytesStart<'static> {
        &self.tag
    }

    /// Its name, without a prefix.
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    /// The first attribute with this name, whatever its prefix unless `name` has one.
    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let is_it = |found: &Attribute| found.key.0 == name || found.key.local_name().into_inner() == name;
        spelt_attributes(&self.tag).find(is_it).map(normalized)
    }

    /// An attribute's value, or the empty string.
    pub fn string(&self, name: &str) -> String {
        self.attribute(name).unwrap_or_default().into_owned()
    }

    /// An attribute that holds a number.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.attribute(name)?.trim().parse().ok()
    }

    /// Whether an attribute is there and true.
    pub fn flag(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|value| matches!(value.trim(), "1" | "true"))
    }

    /// The elements directly inside.
    pub fn children(&self) -> impl Iterator<Item = &Element> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }

    /// The first element directly inside with this name.
    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children().find(|child| child.name() == name)
    }

    /// All the text inside.
    pub fn text(&self) -> String {
        let texts = self.nodes.iter().map(|node| match node {
            Node::Text(text) => Cow::Borrowed(text.as_str()),
            Node::Element(element) => Cow::Owned(element.text()),
        });
        texts.collect()
    }

    /// The text of a shared string, an inline string or a comment: its runs, without phonetic guides.
    pub fn rich_text(&self) -> String {
        let runs = self.children().filter_map(|child| match child.name() {
            "t" => Some(child),
            "r" => child.child("t"),
            _ => None,
        });
        runs.map(|run| unescape_excel(&run.text()).into_owned()).collect()
    }

    /// An attribute that holds a name, without Excel's escapes.
    pub fn name_in(&self, attribute: &str) -> String {
        unescape_excel(&self.string(attribute)).into_owned()
    }

    /// The cells that its `ref` names.
    pub fn area(&self) -> Option<Area> {
        Area::parse(&self.attribute("ref")?)
    }

    /// The name of the attribute that points at a relationship, usually `r:id`.
    pub fn pointer(&self) -> Option<String> {
        spelt_attributes(&self.tag)
            .map(|found| found.key.0)
            .find(|key| key.ends_with(":id"))
            .map(str::to_owned)
    }

    /// The relationship that it points at.
    pub fn relationship(&self) -> Option<String> {
        Some(self.string(&self.pointer()?))
    }

    /// Gives an attribute a value, which is escaped already, or removes it.
    fn respell(&mut self, name: &str, mut value: Option<&str>) {
        let mut tag = self.tag.name().0.to_owned();
        let length = tag.len();
        let mut push =
            |key: &str, value: &str| tag.extend([" ", key, "=\"", &value.replace('"', "&quot;"), "\""]);
        for old in spelt_attributes(&self.tag) {
            if old.key.0 != name {
                push(old.key.0, &old.value);
            } else if let Some(value) = value.take() {
                push(name, value);
            }
        }
        if let Some(value) = value {
            push(name, value);
        }
        self.tag = BytesStart::from_content(tag, length);
    }

    fn exact_attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        spelt_attributes(&self.tag).find(|found| found.key.0 == name).map(normalized)
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        let value = value.to_string();
        if self.exact_attribute(name).is_none_or(|old| old != value) {
            self.respell(name, Some(&escape(value)));
        }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Element {
        self.set(name, value);
        self
    }

    /// Changes an attribute, if it is there.
    pub fn update(&mut self, name: &str, change: impl FnOnce(&str) -> String) {
        if let Some(new) = self.exact_attribute(name).map(|old| change(&old)) {
            self.set(name, new);
        }
    }

    pub fn unset(&mut self, name: &str) {
        if self.exact_attribute(name).is_some() {
            self.respell(name, None);
        }
    }

    pub fn set_text(&mut self, text: &str) {
        if self.text() != text {
            self.nodes = vec![Node::Text(text.to_owned())];
        }
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Element> {
        self.nodes
            .iter_mut()
            .filter_map(|node| if let Node::Element(child) = node { Some(child) } else { None })
    }

    pub fn child_mut(&mut self, name: &str) -> Option<&mut Element> {
        self.children_mut().find(|child| child.name() == name)
    }

    /// The children of the child with this name.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.child(name).into_iter().flat_map(Element::children)
    }

    /// The child with this name. If there is none, one is put after the last child that is called
    /// one of `after`, or else first, since Excel minds the order.
    pub fn ensure(&mut self, name: &str, after: &[&str]) -> &mut Element {
        let is = |node: &Node, names: &[&str]| matches!(node, Node::Element(child) if names.contains(&child.name()));
        let at = self.nodes.iter().position(|node| is(node, &[name])).unwrap_or_else(|| {
            let at = self.nodes.iter().rposition(|node| is(node, after)).map_or(0, |at| at + 1);
            self.nodes.insert(at, Node::Element(self.sibling(name)));
            at
        });
        let Node::Element(child) = &mut self.nodes[at] else {
            unreachable!("an element was found or put there")
        };
        child
    }

    pub fn push(&mut self, child: Element) {
        self.nodes.push(Node::Element(child));
    }

    /// Sets its `count` to the number of its children.
    pub fn recount(&mut self) {
        self.set("count", self.children().count());
    }

    /// Takes out the children that are picked.
    pub fn take(&mut self, mut is_picked: impl FnMut(&Element) -> bool) -> Vec<Element> {
        let taken =
            self.nodes.extract_if(.., |node| matches!(node, Node::Element(child) if is_picked(child)));
        taken.filter_map(|node| if let Node::Element(child) = node { Some(child) } else { None }).collect()
    }

    /// Removes the children that have one of these names.
    pub fn remove(&mut self, names: &[&str]) {
        self.take(|child| names.contains(&child.name()));
    }

    /// Removes the child with this name if it has no children, which the format does not allow.
    pub fn remove_if_empty(&mut self, name: &str) {
        self.take(|child| child.name() == name && child.children().next().is_none());
    }

    /// It and every element inside it, outermost first.
    pub fn all(&self) -> Vec<&Element> {
        [self].into_iter().chain(self.children().flat_map(Element::all)).collect()
    }

    /// Shows it and every element inside it to `visitor`, each with the name of its parent.
    pub fn visit(&mut self, parent: &str, visitor: &mut impl FnMut(&mut Element, &str)) {
        visitor(self, parent);
        let name = self.name().to_owned();
        self.children_mut().for_each(|child| child.visit(&name, visitor));
    }

    /// It as a whole part.
    pub fn document(&self) -> String {
        let mut xml = DECLARATION.to_owned();
        self.write(&mut xml);
        xml
    }

    /// It as a whole part, cut in two where the items of the element `list` go.
    pub fn around(mut self, list: &str) -> (String, String) {
        // XML cannot hold it, so it is nowhere else.
        const MARK: &str = "\0";
        let list = if self.name() == list { &mut self } else { self.ensure(list, &[]) };
        list.set_text(MARK);
        let xml = self.document();
        let (before, after) = xml.split_once(MARK).unwrap_or_default();
        (before.to_owned(), after.to_owned())
    }

    pub fn write(&self, xml: &mut String) {
        xml.extend(["<", &self.tag]);
        if self.nodes.is_empty() {
            return xml.push_str("/>");
        }
        xml.push('>');
        for node in &self.nodes {
            match node {
                Node::Text(text) => xml.push_str(&partial_escape(text).replace('\r', "&#13;")),
                Node::Element(child) => child.write(xml),
            }
        }
        xml.extend(["</", self.tag.name().0, ">"]);
    }
}

/// Text without its entities. One that is not known stays as it is.
pub fn unescaped(text: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(text).unwrap_or(Cow::Borrowed(text))
}

/// XML with `prefix` on each element that has none.
pub fn prefixed<'a>(xml: &'a str, prefix: &str) -> Cow<'a, str> {
    if prefix.is_empty() {
        return Cow::Borrowed(xml);
    }
    let mut tags = xml.split('<');
    let mut out = tags.next().unwrap_or_default().to_owned();
    for tag in tags {
        let (slash, tag) = tag.split_at(usize::from(tag.starts_with('/')));
        let has_prefix = tag.bytes().find(|byte| !byte.is_ascii_alphanumeric()) == Some(b':');
        out.extend(["<", slash, if has_prefix { "" } else { prefix }, tag]);
    }
    Cow::Owned(out)
}

/// XML whose elements have lost `prefix`.
pub fn without_prefix<'a>(xml: &'a str, prefix: &str) -> Cow<'a, str> {
    if prefix.is_empty() {
        return Cow::Borrowed(xml);
    }
    Cow::Owned(xml.replace(&format!("<{prefix}"), "<").replace(&format!("</{prefix}"), "</"))
}

/// Undoes the `_x000D_` escapes in which Excel keeps the UTF-16 units that XML cannot hold.
pub fn unescape_excel(text: &str) -> Cow<'_, str> {
    fn escaped_unit(text: &str) -> Option<u16> {
        let digits = text.get(..7)?.strip_prefix("_x")?.strip_suffix('_')?;
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    }
    if !text.contains("_x") {
        return Cow::Borrowed(text);
    }
    let mut units = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        if let Some(unit) = escaped_unit(rest) {
            units.push(unit);
            rest = &rest[7..];
        } else {
            units.extend(&*character.encode_utf16(&mut [0; 2]));
            rest = &rest[character.len_utf8()..];
        }
    }
    Cow::Owned(String::from_utf16_lossy(&units))
}
