//! A configuration of a root and one module, in a form that is easy to edit and is valid after most edits.

use fastrand::Rng;

pub const WORDS: [&str; 4] = ["ash", "elm", "fir", "oak"];

#[derive(Clone, Default)]
pub struct Model {
    /// The root's, and the module's.
    pub modules: [Module; 2],
    /// The value of `var.word`, if a variable file gives it one.
    pub given: Option<&'static str>,
    pub file: &'static str,
    pub is_sensitive: bool,
}

#[derive(Clone, Default)]
pub struct Module {
    /// Each may read those before it.
    pub blocks: Vec<ModelBlock>,
    pub default: &'static str,
    /// `moved` and `removed` blocks.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ModelBlockKind {
    Data,
    Null,
    Pet,
    Lookup,
    Local,
    Call,
    Gone,
}

#[derive(Clone, PartialEq)]
pub enum Repeat {
    Once,
    Count(usize),
    /// `count` over a list.
    List(Vec<&'static str>),
    Keys(Vec<&'static str>),
    /// `count` is 1 if a text is not empty, which here it never is.
    If(Text),
}

#[derive(Clone)]
pub struct ModelBlock {
    pub kind: ModelBlockKind,
    pub name: String,
    pub repeat: Repeat,
    /// For a resource, the first is updated in place or is a second key, and the second replaces it.
    pub texts: [Text; 2],
    pub ignores: Option<usize>,
    /// The index of a block, and whether only its id counts.
    pub trigger: Option<(usize, bool)>,
    pub depends_on: Option<usize>,
    pub creates_first: bool,
}

/// An expression that gives a string. A number chooses among ways to write the same.
#[derive(Clone, PartialEq)]
pub enum Text {
    Word(&'static str),
    Variable,
    File,
    Own,
    /// The index of a block, and which of its attributes.
    Read(usize, usize),
    Pair(Box<[Text; 2]>, usize),
    Through(&'static str, Box<Text>),
    Choice(Box<[Text; 3]>),
}

impl Model {
    pub fn generate(random: &mut Rng) -> Model {
        let mut model = Model { file: word(random), given: random.bool().then(|| word(random)), ..Model::default() };
        for (depth, module) in model.modules.iter_mut().enumerate() {
            module.default = word(random);
            (0..random.usize(3..8 - 3 * depth)).for_each(|_| module.add(depth == 0, random));
        }
        model
    }

    pub fn files(&self) -> Vec<(&'static str, String)> {
        let given = self.given.map(|word| format!("word = \"{word}\"\n")).unwrap_or_default();
        let [root, child] = &self.modules;
        let result = child
            .blocks
            .iter()
            .rposition(|block| block.kind != ModelBlockKind::Gone)
            .map_or(Text::Variable, |last| Text::Read(last, 0));
        vec![
            ("main.tf", root.written(self.is_sensitive)),
            (
                "child/main.tf",
                format!(
                    "{}output \"result\" {{\nvalue = {}\n}}\n",
                    child.written(false),
                    child.text(&result, &Repeat::Once)
                ),
            ),
            ("terraform.tfvars", given),
            ("note.txt", self.file.into()),
        ]
    }
}

pub fn word(random: &mut Rng) -> &'static str {
    WORDS[random.usize(..WORDS.len())]
}

impl Repeat {
    pub fn generate(before: usize, random: &mut Rng) -> Repeat {
        let some = WORDS.into_iter().filter(|_| random.u8(..4) > 0).collect();
        match random.u8(..12) {
            0 | 1 => Repeat::Count(random.usize(..4)),
            2 => Repeat::List(some),
            3 | 4 => Repeat::Keys(some),
            5 if before > 0 => Repeat::If(Text::Read(random.usize(..before), 2)),
            _ => Repeat::Once,
        }
    }
}

impl Text {
    pub fn generate(before: usize, depth: usize, random: &mut Rng) -> Text {
        let inner = |random: &mut Rng| Text::generate(before, depth + 1, random);
        match random.u8(..if depth < 2 { 14 } else { 9 }) {
            0..5 if before > 0 => Text::Read(random.usize(..before), random.usize(..3)),
            5 => Text::Variable,
            6 => Text::Own,
            7 if random.bool() => Text::File,
            9..12 => Text::Pair(Box::new([inner(random), inner(random)]), random.usize(..3)),
            12 => Text::Through(
                ["upper", "md5", "jsonencode", "trimspace", "try"][random.usize(..5)],
                Box::new(inner(random)),
            ),
            13 => Text::Choice(Box::new([inner(random), inner(random), inner(random)])),
            _ => Text::Word(word(random)),
        }
    }
}

impl ModelBlock {
    pub fn address(&self) -> String {
        let kind = match self.kind {
            ModelBlockKind::Data => "terraform_data",
            ModelBlockKind::Null => "null_resource",
            ModelBlockKind::Pet => "random_pet",
            ModelBlockKind::Lookup => "data.cloudinit_config",
            ModelBlockKind::Local | ModelBlockKind::Gone => "local",
            ModelBlockKind::Call => "module",
        };
        format!("{kind}.{}", self.name)
    }

    pub fn is_resource(&self) -> bool {
        matches!(self.kind, ModelBlockKind::Data | ModelBlockKind::Null | ModelBlockKind::Pet)
    }
}

impl Module {
    pub fn add(&mut self, may_call: bool, random: &mut Rng) {
        let before = self.blocks.len();
        let kinds = [
            ModelBlockKind::Data,
            ModelBlockKind::Data,
            ModelBlockKind::Data,
            ModelBlockKind::Null,
            ModelBlockKind::Pet,
            ModelBlockKind::Lookup,
            ModelBlockKind::Local,
            ModelBlockKind::Call,
        ];
        let kind = kinds[random.usize(..kinds.len() - usize::from(!may_call))];
        let earlier = |random: &mut Rng| (before > 0 && random.u8(..5) == 0).then(|| random.usize(..before));
        let repeat = Some(Repeat::generate(before, random))
            .filter(|it| kind != ModelBlockKind::Local && !matches!(it, Repeat::If(_)));
        self.blocks.push(ModelBlock {
            kind,
            name: format!("b{before}"),
            repeat: repeat.unwrap_or(Repeat::Once),
            texts: [0, 1].map(|_| Text::generate(before, 0, random)),
            ignores: (random.u8(..6) == 0).then(|| random.usize(..3)),
            trigger: earlier(random).map(|index| (index, random.bool())),
            depends_on: earlier(random),
            creates_first: random.u8(..6) == 0,
        });
    }

    fn written(&self, is_sensitive: bool) -> String {
        let variable =
            format!("variable \"word\" {{\ndefault = \"{}\"\nsensitive = {is_sensitive}\n}}\n", self.default);
        let blocks =
            self.blocks.iter().filter(|block| block.kind != ModelBlockKind::Gone).map(|block| self.block(block));
        [variable].into_iter().chain(blocks).chain(self.notes.iter().cloned()).collect()
    }

    fn block(&self, block: &ModelBlock) -> String {
        let ([first, second], name) = (block.texts.each_ref().map(|text| self.text(text, &block.repeat)), &block.name);
        let (header, body, ignorable) = match block.kind {
            ModelBlockKind::Local | ModelBlockKind::Gone => return format!("locals {{\n{name} = {first}\n}}\n"),
            ModelBlockKind::Data => (
                "resource \"terraform_data\"",
                format!("input = {first}\ntriggers_replace = [{second}]"),
                ["input", "triggers_replace"],
            ),
            ModelBlockKind::Null => (
                "resource \"null_resource\"",
                format!("triggers = {{ a = {first}, b = {second} }}"),
                ["triggers[\"a\"]", "triggers"],
            ),
            ModelBlockKind::Pet => (
                "resource \"random_pet\"",
                format!("prefix = {second}\nkeepers = {{ a = {first} }}"),
                ["keepers", "prefix"],
            ),
            ModelBlockKind::Lookup => (
                "data \"cloudinit_config\"",
                format!("gzip = false\npart {{\ncontent = \"x${{{first}}}\"\n}}"),
                [""; 2],
            ),
            ModelBlockKind::Call => ("module", format!("source = \"./child\"\nword = {first}"), [""; 2]),
        };
        let mut lines = vec![match &block.repeat {
            Repeat::Once => String::new(),
            Repeat::Count(count) => format!("count = {count}"),
            Repeat::List(words) => format!("count = length({words:?})"),
            Repeat::Keys(words) => format!("for_each = toset({words:?})"),
            Repeat::If(text) => format!("count = length({}) > 3 ? 1 : 0", self.text(text, &Repeat::Once)),
        }];
        lines.push(body);
        let waited = block
            .depends_on
            .map(|index| &self.blocks[index])
            .filter(|it| !matches!(it.kind, ModelBlockKind::Local | ModelBlockKind::Gone));
        lines.extend(waited.map(|other| format!("depends_on = [{}]", other.address())));
        if block.is_resource() {
            lines.push(format!("lifecycle {{\ncreate_before_destroy = {}", block.creates_first));
            lines.extend(block.ignores.map(|which| {
                format!("ignore_changes = {}", ignorable.get(which).map_or("all".into(), |it| format!("[{it}]")))
            }));
            let trigger = block
                .trigger
                .map(|(index, by_id)| (&self.blocks[index], by_id))
                .filter(|(other, _)| other.is_resource());
            lines.extend(trigger.map(|(other, by_id)| {
                format!(
                    "replace_triggered_by = [{}{}]",
                    other.address(),
                    if by_id && other.repeat == Repeat::Once { ".id" } else { "" }
                )
            }));
            lines.push("}".into());
        }
        format!("{header} \"{name}\" {{\n{}\n}}\n", lines.join("\n").trim_start())
    }

    fn text(&self, text: &Text, repeat: &Repeat) -> String {
        let inner = |text: &Text| self.text(text, repeat);
        match (text, repeat) {
            (Text::Word(word), _) => format!("\"{word}\""),
            (Text::Variable, _) => "var.word".into(),
            (Text::File, _) => "file(\"${path.root}/note.txt\")".into(),
            (Text::Own, Repeat::Count(_)) => "\"n${count.index}\"".into(),
            (Text::Own, Repeat::List(words)) if !words.is_empty() => format!("{words:?}[count.index]"),
            (Text::Own, Repeat::Keys(_)) => "each.key".into(),
            (Text::Own, _) => "\"own\"".into(),
            (Text::Read(index, which), _) => self.read(&self.blocks[*index], *which),
            (Text::Pair(parts, style), _) => match (style, parts.each_ref().map(inner)) {
                (0, [left, right]) => format!("\"${{{left}}}-${{{right}}}\""),
                (1, [left, right]) => format!("format(\"%s-%s\", {left}, {right})"),
                (_, [left, right]) => format!("join(\"-\", [{left}, {right}])"),
            },
            (Text::Through(function, text), _) => format!("{function}({})", inner(text)),
            (Text::Choice(parts), _) => {
                format!("(length({}) > 3 ? {} : {})", inner(&parts[0]), inner(&parts[1]), inner(&parts[2]))
            }
        }
    }

    fn read(&self, block: &ModelBlock, which: usize) -> String {
        let attribute = match block.kind {
            ModelBlockKind::Gone => return "\"gone\"".into(),
            ModelBlockKind::Local => return block.address(),
            ModelBlockKind::Data => ["id", "output", "input"][which],
            ModelBlockKind::Null => ["id", "id", "triggers.a"][which],
            ModelBlockKind::Pet => ["id", "prefix", "keepers.a"][which],
            ModelBlockKind::Lookup => "rendered",
            ModelBlockKind::Call => "result",
        };
        match block.repeat {
            Repeat::Once => format!("{}.{attribute}", block.address()),
            _ => format!("join(\"+\", concat([\"of\"], [for it in {} : it.{attribute}]))", block.address()),
        }
    }
}
