//! A part's XML as a tree that can be edited and written back, with all that is not understood kept.

use std::io::Read;

use quick_xml::Reader;
use quick_xml::escape::{escape, partial_escape};
use quick_xml::events::{BytesStart, Event};

use super::scan::{prefixed, unescaped};
use crate::diagnostic::{Error, Result};
use crate::ooxml::{damaged, unreadable};
use crate::range::Area;

pub const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
const MAX_SIZE: u64 = 64 << 20;
const MAX_DEPTH: usize = 100;

/// An element. Its text and its attributes are held as they are spelt, escapes and all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    tag: String,
    attributes: Vec<(String, String)>,
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
enum Node {
    Text(String),
    Element(Tree),
}

impl Tree {
    /// An empty element.
    pub fn new(tag: &str) -> Tree {
        Tree { tag: tag.to_owned(), ..Tree::default() }
    }

    /// Reads all of `source`; `part` is its name in errors.
    pub fn read(part: &str, source: impl Read) -> Result<Tree> {
        let mut xml = String::new();
        source.take(MAX_SIZE + 1).read_to_string(&mut xml).map_err(|error| unreadable(part, &error))?;
        if xml.len() as u64 > MAX_SIZE {
            return Err(Error::failed(format!(
                "{part} is past the limit of 64 MiB for a part that is edited"
            )));
        }
        Tree::parse(part, &xml)
    }

    pub fn parse(part: &str, xml: &str) -> Result<Tree> {
        let broken = |error: &dyn std::fmt::Display| damaged(format!("{part}: {error}"));
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Tree> = Vec::new();
        loop {
            let text = match reader.read_event().map_err(|error| broken(&error))? {
                Event::Start(_) if open.len() == MAX_DEPTH => {
                    return Err(Error::failed(format!(
                        "{part} is past the XML nesting limit of {MAX_DEPTH} levels"
                    )));
                }
                Event::Start(tag) => {
                    open.push(Tree::of_tag(&tag).map_err(|error| broken(&error))?);
                    continue;
                }
                Event::End(_) => {
                    let done = open.pop().unwrap_or_default();
                    let Some(parent) = open.last_mut() else { return Ok(done) };
                    parent.push(done);
                    continue;
                }
                Event::Eof => return Err(broken(&"it ends too soon")),
                Event::Text(text) => text.to_string(),
                Event::CData(text) => partial_escape(&*text).into_owned(),
                Event::GeneralRef(entity) => format!("&{};", &*entity),
                _ => continue,
            };
            if let Some(parent) = open.last_mut() {
                match parent.nodes.last_mut() {
                    Some(Node::Text(before)) => before.push_str(&text),
                    _ => parent.nodes.push(Node::Text(text)),
                }
            }
        }
    }

    fn of_tag(tag: &BytesStart) -> Result<Tree, quick_xml::events::attributes::AttrError> {
        let mut tree = Tree::new(tag.name().0);
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            tree.attributes.push((attribute.key.0.to_owned(), attribute.value.replace('"', "&quot;")));
        }
        Ok(tree)
    }

    /// Its name, without a prefix.
    pub fn name(&self) -> &str {
        &self.tag[self.prefix().len()..]
    }

    /// Such as `x:`, or empty.
    pub fn prefix(&self) -> &str {
        self.tag.find(':').map_or("", |at| &self.tag[..=at])
    }

    /// An empty element in the same namespace as this one.
    pub fn sibling(&self, name: &str) -> Tree {
        Tree::new(&format!("{}{name}", self.prefix()))
    }

    /// XML without prefixes, read into the namespace of this element.
    pub fn fragment(&self, xml: &str) -> Result<Tree> {
        Tree::parse(&self.tag, &prefixed(xml, self.prefix()))
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| unescaped(value).into_owned())
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.trim().parse().ok()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == "1" || value == "true")
    }

    /// The cells that its `ref` names.
    pub fn area(&self) -> Option<Area> {
        Area::parse(&self.get("ref")?)
    }

    /// The name of the attribute that points at a relationship, usually `r:id`.
    pub fn pointer(&self) -> Option<String> {
        self.attributes.iter().find(|(key, _)| key.ends_with(":id")).map(|(key, _)| key.clone())
    }

    /// The relationship that it points at.
    pub fn relationship(&self) -> Option<String> {
        self.get(&self.pointer()?)
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        let value = value.to_string();
        match self.attributes.iter_mut().find(|(key, _)| key == name) {
            Some((_, old)) if unescaped(old) == value => {}
            Some((_, old)) => *old = escape(value).into_owned(),
            None => self.attributes.push((name.to_owned(), escape(value).into_owned())),
        }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Tree {
        self.set(name, value);
        self
    }

    /// Changes an attribute, if it is there.
    pub fn update(&mut self, name: &str, change: impl FnOnce(&str) -> String) {
        if let Some(old) = self.get(name) {
            self.set(name, change(&old));
        }
    }

    pub fn unset(&mut self, name: &str) {
        self.attributes.retain(|(key, _)| key != name);
    }

    /// The text directly inside.
    pub fn text(&self) -> String {
        let texts =
            self.nodes.iter().filter_map(|node| if let Node::Text(text) = node { Some(text) } else { None });
        texts.map(|text| unescaped(text)).collect()
    }

    pub fn set_text(&mut self, text: &str) {
        if self.text() != text {
            self.nodes = vec![Node::Text(partial_escape(text).into_owned())];
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Tree> {
        self.nodes.iter().filter_map(|node| if let Node::Element(child) = node { Some(child) } else { None })
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Tree> {
        self.nodes
            .iter_mut()
            .filter_map(|node| if let Node::Element(child) = node { Some(child) } else { None })
    }

    pub fn child(&self, name: &str) -> Option<&Tree> {
        self.children().find(|child| child.name() == name)
    }

    pub fn child_mut(&mut self, name: &str) -> Option<&mut Tree> {
        self.children_mut().find(|child| child.name() == name)
    }

    /// The children of the child with this name.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &Tree> {
        self.child(name).into_iter().flat_map(Tree::children)
    }

    /// The child with this name. If there is none, one is put after the last child that is called
    /// one of `after`, or else first, since Excel minds the order.
    pub fn ensure(&mut self, name: &str, after: &[&str]) -> &mut Tree {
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

    pub fn push(&mut self, child: Tree) {
        self.nodes.push(Node::Element(child));
    }

    /// Sets its `count` to the number of its children.
    pub fn recount(&mut self) {
        self.set("count", self.children().count());
    }

    /// Takes out the children that are picked.
    pub fn take(&mut self, mut is_picked: impl FnMut(&Tree) -> bool) -> Vec<Tree> {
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
    pub fn all(&self) -> Vec<&Tree> {
        [self].into_iter().chain(self.children().flat_map(Tree::all)).collect()
    }

    /// Shows it and every element inside it to `visitor`, each with the name of its parent.
    pub fn visit(&mut self, parent: &str, visitor: &mut impl FnMut(&mut Tree, &str)) {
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
        const MARK: &str = "<>";
        let list = if self.name() == list { &mut self } else { self.ensure(list, &[]) };
        list.nodes = vec![Node::Text(MARK.to_owned())];
        let xml = self.document();
        let (before, after) = xml.split_once(MARK).unwrap_or_default();
        (before.to_owned(), after.to_owned())
    }

    pub fn write(&self, xml: &mut String) {
        xml.extend(["<", &self.tag]);
        self.attributes.iter().for_each(|(key, value)| xml.extend([" ", key, "=\"", value, "\""]));
        if self.nodes.is_empty() {
            return xml.push_str("/>");
        }
        xml.push('>');
        for node in &self.nodes {
            match node {
                Node::Text(text) => xml.push_str(text),
                Node::Element(child) => child.write(xml),
            }
        }
        xml.extend(["</", &self.tag, ">"]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_rest() {
        let xml = "<x:a xmlns:x='u' k='\"&#10;'><x:b>1&lt;<![CDATA[&]]></x:b><!--no--><x:d/></x:a>";
        let mut tree = Tree::parse("part", xml).unwrap();
        assert_eq!(tree.child("b").unwrap().text(), "1<&");
        tree.ensure("c", &["b"]).set("v", "<");
        let edited =
            "<x:a xmlns:x=\"u\" k=\"&quot;&#10;\"><x:b>1&lt;&amp;</x:b><x:c v=\"&lt;\"/><x:d/></x:a>";
        assert_eq!(tree.document().strip_prefix(DECLARATION), Some(edited));
    }
}
