//! Sets the job's document properties on a workbook, and leaves its others as they are.

use std::collections::{HashMap, HashSet};

use super::edits::Edits;
use crate::diagnostic::Result;
use crate::job::{Properties, Scalar};
use crate::ooxml::Element;
use crate::output::template::book::workbook::Workbook;
use crate::route::naming::{LABEL_PROPERTY, LabelledSheet};

const CORE: &str = "http://schemas.openxmlformats.org/package/2006/metadata/core-properties";
const CORE_KIND: &str =
    "http://schemas.openxmlformats.org/package/2006/relationships/metadata/core-properties";
const DUBLIN_CORE: &str = "http://purl.org/dc/elements/1.1/";
/// The set that a user's own properties belong to.
const USER_DEFINED: &str = "{D5CDD505-2E9C-101B-9397-08002B2CF9AE}";

pub fn set(book: &Workbook, properties: &Properties, edits: &mut Edits) -> Result<()> {
    let Properties { title, subject, authors, manager, company, category, keywords, comments, custom } =
        properties;
    let core = [
        ("dc", "title", title),
        ("dc", "subject", subject),
        ("dc", "creator", authors),
        ("dc", "description", comments),
        ("cp", "keywords", keywords),
        ("cp", "category", category),
    ];
    for (prefix, name, text) in
        core.into_iter().filter_map(|(prefix, name, text)| Some((prefix, name, text.as_ref()?)))
    {
        edit(book, edits, "core", |all| {
            let mut element = Element::new(&format!("{prefix}:{name}"));
            element.set(&format!("xmlns:{prefix}"), if prefix == "dc" { DUBLIN_CORE } else { CORE });
            element.set_text(text);
            all.remove(&[name]);
            all.push(element);
        })?;
    }
    for (name, text) in [("Manager", manager), ("Company", company)] {
        text.iter()
            .try_for_each(|text| edit(book, edits, "extended", |all| all.ensure(name, &[]).set_text(text)))?;
    }
    if custom.is_empty() {
        return Ok(());
    }
    edit(book, edits, "custom", |all| {
        let names: HashSet<String> = custom.keys().map(|name| name.to_lowercase()).collect();
        all.take(|property| {
            property.attribute("name").is_some_and(|name| names.contains(&name.to_lowercase()))
        });
        let mut id = all.children().filter_map(|property| property.number::<u32>("pid")).fold(1, u32::max);
        for (name, value) in custom {
            id = id.saturating_add(1);
            add_custom(book, all, id, name, value);
        }
    })
}

/// The workbook's sheets, each with the label that a custom property gives it.
pub fn labelled_sheets(book: &Workbook) -> Result<Vec<LabelledSheet>> {
    let package = book.file.package()?;
    let mut labels = HashMap::new();
    for part in package.related("", &kind_of(book, "custom"))? {
        for property in package.document(&part)?.children() {
            let name = property.attribute("name").unwrap_or_default();
            if let (Some(sheet), Some(text)) = (name.strip_prefix(LABEL_PROPERTY), property.children().next())
            {
                labels.insert(sheet.to_lowercase(), text.text());
            }
        }
    }
    Ok(book
        .sheets
        .iter()
        .map(|sheet| (sheet.name.clone(), labels.remove(&sheet.name.to_lowercase())))
        .collect())
}

fn add_custom(book: &Workbook, all: &mut Element, id: u32, name: &str, value: &Scalar) {
    let kind = match *value {
        Scalar::Boolean(_) => "vt:bool",
        Scalar::Number(_) => "vt:r8",
        Scalar::Integer(whole) if i32::try_from(whole).is_ok() => "vt:i4",
        _ => "vt:lpwstr",
    };
    let mut typed = Element::new(kind).with("xmlns:vt", namespace(book, "docPropsVTypes"));
    typed.set_text(&value.to_string());
    let mut property = all.sibling("property").with("fmtid", USER_DEFINED).with("pid", id).with("name", name);
    property.push(typed);
    all.push(property);
}

fn namespace(book: &Workbook, name: &str) -> String {
    book.main.relationships_namespace().replace("relationships", name)
}

/// The kind of relationship that leads to the `core`, `extended` or `custom` properties.
fn kind_of(book: &Workbook, set: &str) -> String {
    if book.main.is_strict() && set != "core" {
        format!("{set}Properties")
    } else {
        format!("{set}-properties")
    }
}

/// Edits the `core`, `extended` or `custom` properties, which are added if there are none.
fn edit(book: &Workbook, edits: &mut Edits, set: &str, change: impl FnOnce(&mut Element)) -> Result<()> {
    let kind = kind_of(book, set);
    let part = book.file.package()?.related("", &kind)?.into_iter().next();
    let usual = format!("docProps/{}.xml", if set == "extended" { "app" } else { set });
    if part.is_none() && !edits.has(&usual) {
        let (root, kind, family) = match set {
            "core" => {
                (Element::new("cp:coreProperties").with("xmlns:cp", CORE), CORE_KIND.to_owned(), "package")
            }
            _ => {
                let root = Element::new("Properties").with("xmlns", namespace(book, &kind));
                (root, format!("{}/{kind}", book.main.relationships_namespace()), "officedocument")
            }
        };
        edits.put_tree(&usual, root);
        edits.set_content_type(
            &usual,
            &format!("application/vnd.openxmlformats-{family}.{set}-properties+xml"),
        )?;
        edits.relate("", &kind, &usual)?;
    }
    edits.edit(&part.unwrap_or(usual), change)
}
