//! Sources other than workbooks: what is read from files as people have them, and from databases.

#[path = "../common/mod.rs"]
mod common;

mod any_input;
mod cases;
mod currencies;
mod html;
mod joining;
mod json;
mod mistakes;
mod parquet;
mod postgres;
mod rejects;
mod round_trip;
mod sqlite;
mod table;
mod untidy;
mod values;
