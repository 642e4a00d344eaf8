//! Small valid configurations of several modules, in which unknowns, repetition and `depends_on` meet.

use fastrand::Rng;

/// The root variable that the second plan changes.
pub const VARIABLE: &str = "note";

pub struct Configuration {
    pub files: Vec<(String, String)>,
    /// Expressions in the root module that between them read all its objects.
    pub probes: Vec<String>,
}

pub fn generate(seed: u64) -> Configuration {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), names: 0, files: vec![("data.txt".into(), "text".into())] };
    let mut root = Module::new(&format!("var.{VARIABLE}"), "[\"a\", \"b\"]");
    generator.fill(&mut root, "", 0);
    let probes: Vec<String> = root.strings.iter().chain(&root.lists).cloned().collect();
    let outputs: String =
        probes.iter().enumerate().map(|(index, it)| format!("output \"o{index}\" {{\nvalue = {it}\n}}\n")).collect();
    let variable = format!("variable \"{VARIABLE}\" {{\ndefault = \"first\"\n}}\n");
    generator.files.push(("main.tf".into(), variable + &root.text + &outputs));
    Configuration { files: generator.files, probes }
}

struct Generator {
    rng: Rng,
    /// Each name is used once, since Terraform leaves the module path out of some errors.
    names: usize,
    files: Vec<(String, String)>,
}

/// The text so far, and what later blocks can refer to.
struct Module {
    text: String,
    strings: Vec<String>,
    lists: Vec<String>,
    targets: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Repeat {
    Once,
    Count,
    ForEach,
}

impl Module {
    fn new(string: &str, list: &str) -> Module {
        Module {
            text: String::new(),
            strings: vec!["\"fixed\"".into(), string.into()],
            lists: vec![list.into()],
            targets: Vec::new(),
        }
    }
}

impl Generator {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Later entries are likelier, which makes chains.
    fn pick(&mut self, choices: &[String]) -> String {
        choices[self.rng.usize(..choices.len()).max(self.rng.usize(..choices.len()))].clone()
    }

    fn string(&mut self, module: &Module) -> String {
        let string = self.pick(&module.strings);
        match self.rng.u8(..8) {
            0 => format!("\"pre-${{{string}}}\""),
            1 => format!("\"${{{string}}}-${{{}}}\"", self.pick(&module.strings)),
            _ => string,
        }
    }

    fn list(&mut self, module: &Module) -> String {
        match self.rng.u8(..6) {
            0 => format!("[{}]", self.string(module)),
            1 => format!("concat([\"own\"], {})", self.pick(&module.lists)),
            _ => self.pick(&module.lists),
        }
    }

    fn repetition(&mut self, module: &Module) -> (Repeat, String) {
        match self.rng.u8(..24) {
            0 | 1 => (Repeat::Count, format!("count = {}\n", self.rng.u8(..3))),
            2 => (Repeat::Count, format!("count = length({})\n", self.list(module))),
            3 => (
                Repeat::Count,
                format!("count = {} == {} ? 0 : 1\n", self.string(module), ["null", "\"\""][self.rng.usize(..2)]),
            ),
            4 => (Repeat::ForEach, format!("for_each = toset({})\n", self.list(module))),
            5 | 6 => (Repeat::ForEach, format!("for_each = {{ for i, v in {} : i => v }}\n", self.list(module))),
            _ => (Repeat::Once, String::new()),
        }
    }

    fn depends_on(&mut self, module: &Module, one_in: u8) -> String {
        match module.targets.is_empty() || self.rng.u8(..one_in) > 0 {
            true => String::new(),
            false => format!("depends_on = [{}]\n", self.pick(&module.targets)),
        }
    }

    fn fill(&mut self, module: &mut Module, folder: &str, depth: usize) {
        for _ in 0..self.rng.usize(2..if depth == 0 { 9 } else { 5 }) {
            match self.rng.u8(..10) {
                0 => {
                    let (name, value) = (self.name("l"), self.string(module));
                    module.text += &format!("locals {{\n{name} = {value}\n}}\n");
                    module.strings.push(format!("local.{name}"));
                }
                1 | 2 => {
                    let body = format!("keepers = {{ k = {} }}\n", self.string(module));
                    self.block(module, "resource", "random_pet", body, &["id", "keepers.k"]);
                }
                3 => {
                    let body = format!("input = {{ a = {}, b = {} }}\n", self.string(module), self.string(module));
                    self.block(module, "resource", "terraform_data", body, &["id", "input.a", "output.a", "output.b"]);
                }
                4 => {
                    let argument = ["input", "triggers_replace"][self.rng.usize(..2)];
                    let body = format!("{argument} = {}\n", self.string(module));
                    self.block(module, "resource", "terraform_data", body, &["id", argument]);
                }
                5..=7 => self.data_source(module),
                _ if depth < 2 => self.call(module, folder, depth),
                _ => {}
            }
        }
    }

    fn data_source(&mut self, module: &mut Module) {
        let tie = if self.rng.bool() { format!("${{substr({}, 0, 0)}}", self.string(module)) } else { String::new() };
        let mut body = format!("filename = \"data.txt{tie}\"\n");
        if self.rng.u8(..5) == 0 {
            body +=
                "lifecycle {\npostcondition {\ncondition = self.content != \"\"\nerror_message = \"Empty.\"\n}\n}\n";
        }
        self.block(module, "data", "local_file", body, &["content"]);
    }

    fn block(&mut self, module: &mut Module, mode: &str, kind: &str, body: String, attributes: &[&str]) {
        let name = self.name("r");
        let ((repeat, line), depends_on) = (self.repetition(module), self.depends_on(module, 4));
        module.text += &format!("{mode} \"{kind}\" \"{name}\" {{\n{line}{body}{depends_on}}}\n");
        let address = format!("{}{kind}.{name}", if mode == "data" { "data." } else { "" });
        let attribute = attributes[self.rng.usize(..attributes.len())];
        self.publish(module, address, repeat, attribute);
    }

    fn call(&mut self, module: &mut Module, folder: &str, depth: usize) {
        let name = self.name("m");
        let ty = ["list(string)", "set(string)", "any"][self.rng.usize(..3)];
        let mut child = Module::new("var.s", "tolist(var.l)");
        child.targets.push("var.s".into());
        let inner = format!("{folder}{name}/");
        self.fill(&mut child, &inner, depth + 1);
        let variables = format!("variable \"s\" {{\ntype = string\n}}\nvariable \"l\" {{\ntype = {ty}\n}}\n");
        let output = format!("output \"s\" {{\nvalue = {}\n}}\n", self.string(&child));
        self.files.push((format!("{inner}main.tf"), variables + &child.text + &output));

        let ((repeat, line), depends_on) = (self.repetition(module), self.depends_on(module, 2));
        let inputs = format!("s = {}\nl = {}\n", self.string(module), self.list(module));
        module.text += &format!("module \"{name}\" {{\nsource = \"./{name}\"\n{line}{inputs}{depends_on}}}\n");
        self.publish(module, format!("module.{name}"), repeat, "s");
    }

    fn publish(&mut self, module: &mut Module, address: String, repeat: Repeat, attribute: &str) {
        let all = format!("[for each in {address} : each.{attribute}]");
        module.strings.push(match repeat {
            Repeat::Once => format!("{address}.{attribute}"),
            Repeat::Count if self.rng.bool() => format!("try({address}[0].{attribute}, \"none\")"),
            _ => format!("join(\",\", {all})"),
        });
        module.lists.extend((repeat != Repeat::Once).then_some(all));
        module.targets.push(address);
    }
}
