//! Imports go one way, and every dependency is used.

use std::collections::{BTreeMap, HashMap};

use crate::{files, root};

/// The names that follow `crate::` in some code, those in a `crate::{…}` group included.
fn imported(code: &str) -> impl Iterator<Item = &str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn imports_follow_the_table_of_layers() {
    let doc = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let rows = doc
        .lines()
        .skip_while(|line| !line.starts_with("| Crate | Modules"))
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| row.split('|').nth(2).unwrap().split('`').skip(1).step_by(2));
    let layers: HashMap<&str, usize> =
        cells.enumerate().flat_map(|(layer, modules)| modules.map(move |name| (name, layer))).collect();
    let mut checked = 0;
    // Each of the other crates is one module, so Cargo checks their imports.
    let folders = ["crates/base/src", "crates/source/src", "crates/engine/src", "src"]
        .map(|folder| root().join(folder));
    for (path, code) in folders.iter().flat_map(|folder| files(folder, "rs")) {
        let inside = folders.iter().find_map(|folder| path.strip_prefix(folder).ok()).unwrap();
        let first = inside.iter().next().unwrap().to_string_lossy();
        let module = first.trim_end_matches(".rs");
        let code: String =
            code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        for other in imported(&code).filter(|other| *other != module && !other.is_empty()) {
            assert!(layers[other] < layers[module], "{} imports {other}", path.display());
            checked += 1;
        }
    }
    assert!(checked > 100);
}

/// The paths that a module's `use` lines name, from the crate's root and without their groups.
fn used_paths(module: &str, code: &str) -> Vec<String> {
    let parent = module.rsplit_once("::").unwrap().0;
    let mut paths = Vec::new();
    for line in code.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("use ")) {
        let (first, rest) = line.trim_end_matches(';').split_once("::").unwrap();
        let path = match first {
            "crate" => rest.to_owned(),
            "super" => format!("{parent}::{rest}"),
            "self" => format!("{module}::{rest}"),
            _ => format!("{module}::{first}::{rest}"),
        };
        match path.split_once('{') {
            Some((stem, group)) => {
                paths.extend(group.split([',', '}']).map(|it| format!("{stem}{}", it.trim())))
            }
            None => paths.push(path),
        }
    }
    paths
}

#[test]
fn the_template_files_import_each_other_in_no_circle() {
    let engine = root().join("crates/engine/src");
    let module_of = |path: &std::path::Path| {
        let path = path.strip_prefix(&engine).unwrap().with_extension("");
        path.iter()
            .map(|step| step.to_str().unwrap())
            .filter(|step| *step != "mod")
            .collect::<Vec<_>>()
            .join("::")
    };
    let modules: BTreeMap<String, String> = files(&engine.join("output/template"), "rs")
        .into_iter()
        .map(|(path, code)| (module_of(&path), code))
        .collect();
    let owner =
        |path: String| modules.keys().rfind(|module| format!("{path}::").starts_with(&format!("{module}::")));
    let mut imports = BTreeMap::new();
    for (module, code) in &modules {
        let others: Vec<&String> = used_paths(module, code).into_iter().filter_map(owner).collect();
        imports.insert(module, others.into_iter().filter(|other| *other != module).collect::<Vec<_>>());
    }
    assert!(imports.values().flatten().count() > 50);
    // Files that import none of the rest are taken away, until only those in a circle are left.
    while let Some((&free, _)) =
        imports.iter().find(|(_, others)| others.iter().all(|it| !imports.contains_key(it)))
    {
        imports.remove(free);
    }
    assert!(imports.is_empty(), "{:?}", imports.keys());
}

#[test]
fn every_dependency_is_used() {
    let parts = std::fs::read_dir(root().join("crates")).unwrap().map(|entry| entry.unwrap().path());
    for folder in parts.chain([root().to_owned()]) {
        let manifest: toml::Table =
            std::fs::read_to_string(folder.join("Cargo.toml")).unwrap().parse().unwrap();
        let code: String = files(&folder.join("src"), "rs").into_iter().map(|(_, code)| code).collect();
        let is_used =
            |name: &str| code.contains(&format!("{name}::")) || code.contains(&format!("{name} as "));
        let names = manifest["dependencies"].as_table().unwrap().keys().map(|name| name.replace('-', "_"));
        let unused: Vec<String> = names.filter(|name| !is_used(name)).collect();
        assert!(unused.is_empty(), "{}: {unused:?}", folder.display());
    }
}
