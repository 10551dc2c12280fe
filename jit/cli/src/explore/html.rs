//! Joins the page's files and its data into one file.

use serde::Serialize;

use super::model::{Index, Stages};

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// They share one scope, and the last starts the page.
const SCRIPTS: [&str; 6] = [
    include_str!("page/dom.js"),
    include_str!("page/lineage.js"),
    include_str!("page/drawing.js"),
    include_str!("page/panels.js"),
    include_str!("page/rules.js"),
    include_str!("page/main.js"),
];

/// Each function has an element of its own for each target, so the browser parses only what it shows.
#[derive(Default)]
pub struct Page {
    data: String,
}

impl Page {
    pub fn add_stages(&mut self, function: usize, target: usize, stages: &Stages) {
        self.add_data(&format!("stages-{function}-{target}"), stages);
    }

    pub fn finish(mut self, index: &Index) -> String {
        self.add_data("index", index);
        let styled = TEMPLATE.replace("<!-- style -->", &format!("<style>\n{STYLE}</style>"));
        styled.replace("<!-- scripts -->", &format!("{}<script>\n{}</script>", self.data, SCRIPTS.join("\n")))
    }

    /// The user's text is nowhere else, and with no `<` it cannot end the element.
    fn add_data(&mut self, id: &str, value: &impl Serialize) {
        let json = serde_json::to_string(value).expect("the model has only strings for keys");
        let json = json.replace('<', "\\u003c");
        self.data += &format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n");
    }
}
