//! What Graphviz makes of `--format dot`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::outcome;
use crate::{input, show};

const STAGES: [&str; 7] = ["rtl", "generic-dag", "dag", "select", "liveness", "color", "code"];

/// A graph after layout.
struct Drawing {
    /// The lines that each node shows.
    nodes: Vec<Vec<String>>,
    edges: Vec<(usize, usize)>,
}

impl Drawing {
    /// One for each function. Even a warning fails.
    fn all(file: &Path, words: &str) -> Vec<Drawing> {
        let source = tempfile::NamedTempFile::new().unwrap();
        fs::write(&source, show(file, &format!("--format dot {words}"))).unwrap();
        let drawn = outcome(Command::new("dot").arg("-Tjson").arg(source.path()));
        assert_eq!((drawn.status, &*drawn.stderr), (Some(0), ""), "{words}");
        let graphs = serde_json::Deserializer::from_str(&drawn.stdout).into_iter::<Value>();
        graphs.map(|graph| Drawing::new(&graph.unwrap())).collect()
    }

    fn new(graph: &Value) -> Drawing {
        let items = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
        let lines = |node: Value| {
            items(&node["_ldraw_"]).filter_map(|step| Some(step["text"].as_str()?.trim().into())).collect()
        };
        let ends = |edge: Value| ["tail", "head"].map(|end| edge[end].as_u64().unwrap() as usize).into();
        Drawing {
            nodes: items(&graph["objects"]).map(lines).collect(),
            edges: items(&graph["edges"]).map(ends).collect(),
        }
    }

    /// The first node that shows the text, up to the end of a word.
    #[track_caller]
    fn node(&self, text: &str) -> usize {
        self.nodes
            .iter()
            .position(|lines| lines.iter().any(|line| format!("{line} ").contains(&format!("{text} "))))
            .expect(text)
    }

    #[track_caller]
    fn leads(&self, from: &str, to: &str) -> bool {
        self.edges.contains(&(self.node(from), self.node(to)))
    }

    fn successors(&self, text: &str) -> usize {
        self.edges.iter().filter(|(from, _)| *from == self.node(text)).count()
    }
}

fn drawing(file: &str, function: &str, stage: &str) -> Drawing {
    Drawing::all(&input(file), &format!("--function {function} --stage {stage}")).remove(0)
}

#[test]
fn every_stage_is_drawn_for_every_function() {
    for stage in STAGES {
        assert_eq!(Drawing::all(&input("fates.ll"), &format!("--stage {stage}")).len(), 4);
    }
}

#[test]
fn the_dag_leads_from_operands_and_leaves_to_users() {
    let dag = drawing("fates.ll", "total", "dag");
    assert!(
        dag.leads("%weight", "%scaled") && dag.leads("%place", "%item") && dag.leads("cc:lt_u", "%again")
    );
    assert!(!dag.leads("%scaled", "%weight"));
}

#[test]
fn values_interfere_when_they_are_live_at_once_in_one_bank() {
    let graph = drawing("fates.ll", "total", "color");
    assert!(graph.leads("%items", "%count") && graph.leads("%scale", "%weight"));
    assert!(!graph.leads("%items", "%scale") && !graph.leads("%scale", "%result"));
}

#[test]
fn control_flows_through_branches_tables_and_unwinding() {
    let rtl = drawing("fates.ll", "guarded", "rtl");
    assert!(rtl.leads("if small", "quick:") && rtl.leads("if small", "slow:") && rtl.edges.len() == 2);
    let code = drawing("fates.ll", "guarded", "code");
    assert!(code.leads("cmp", "retl") && code.leads("cmp", "call next") && code.edges.len() == 2);
    let code = drawing("exits.ll", "dispatch", "code");
    assert_eq!(code.successors("jmp"), 6);
    assert!(code.leads("call risky", "call recover"));
    assert_eq!(code.successors("call finish"), 0);
}

#[test]
fn names_stay_text() {
    for stage in STAGES {
        assert_eq!(Drawing::all(&input("names.ll"), &format!("--stage {stage}")).len(), 1);
    }
    for stage in ["dag", "color"] {
        let graph = &Drawing::all(&input("names.ll"), &format!("--stage {stage}"))[0];
        graph.node(r#"%"<img src=x>&amp;\5CN{a|b}""#);
        graph.node(r#"%"größe""#);
    }
}

#[test]
fn a_long_block_is_one_label() {
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    let stores = "  store volatile i64 0, ptr %place\n".repeat(1500);
    fs::write(&file, format!("define void @long(ptr %place) {{\n{stores}  ret void\n}}\n")).unwrap();
    assert_eq!(Drawing::all(file.path(), "--stage rtl")[0].nodes[0].len(), 1501);
}
