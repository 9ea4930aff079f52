//! The data in a page that `tercel view` has written.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::DeflateDecoder;
use serde_json::Value;
use tempfile::TempDir;

fn unpack(item: &Value, table: &mut Vec<Value>) -> Value {
    let value = match item {
        Value::Number(number) => return table[number.as_u64().unwrap() as usize].clone(),
        Value::Array(items) => items.iter().map(|item| unpack(item, table)).collect(),
        text => text.clone(),
    };
    table.push(value.clone());
    value
}

/// One of the resources of `a.html`. A block is given with all that it repeats written out.
pub(crate) fn resource(folder: &TempDir, name: &str) -> Value {
    let page = fs::read_to_string(folder.path().join("a.html")).unwrap();
    let data = page.split_once(r#"type="application/json">"#).unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    let bytes = BASE64_STANDARD.decode(data["resources"][name].as_str().unwrap()).unwrap();
    let resource = serde_json::from_reader(DeflateDecoder::new(&bytes[..])).unwrap();
    if name == "events" { resource } else { unpack(&resource, &mut Vec::new()) }
}
