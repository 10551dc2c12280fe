//! What the page is told, as JSON. `page/model.d.ts` says what each field means.

use serde::{Deserialize, Serialize};

#[derive(Serialize)]
pub struct Index {
    pub file: String,
    pub functions: Vec<Function>,
    pub targets: Vec<TargetSummary>,
    pub sites: Vec<Quotation>,
}

#[derive(Serialize)]
pub struct Function {
    pub name: String,
}

#[derive(Serialize)]
pub struct TargetSummary {
    pub name: String,
    pub run: Option<Run>,
}

#[derive(Default, Serialize)]
pub struct Run {
    pub results: Vec<RunResult>,
    pub output: String,
    pub executed: Option<u64>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct RunResult {
    pub call: String,
    pub outcome: String,
    pub failed: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Quotation {
    pub function: &'static str,
    pub path: &'static str,
    pub line: usize,
    pub lines: Vec<&'static str>,
    pub first_line: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stages {
    pub source: Vec<Item>,
    pub ir: Vec<Item>,
    pub built: Vec<Item>,
    pub lowered: Vec<Item>,
    pub selected: Vec<Item>,
    pub code: Vec<Item>,
    pub drawings: Drawings,
    pub rules: Vec<Rule>,
    pub code_bytes: Option<usize>,
}

#[derive(Serialize)]
pub struct Drawings {
    pub built: Vec<Drawing>,
    pub lowered: Vec<Drawing>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub text: String,
    pub block: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<usize>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dag_block: Option<u32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub bytes: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
}

#[derive(Serialize)]
pub struct Rule {
    pub action: &'static str,
    pub subject: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Drawing {
    pub dag_block: u32,
    pub first: usize,
    pub size: [i32; 2],
    pub boxes: Vec<[i32; 4]>,
    pub edges: Vec<Edge>,
}

#[derive(Serialize)]
pub struct Edge {
    pub ends: [usize; 2],
    pub links: Vec<&'static str>,
    pub via: Vec<i32>,
}
