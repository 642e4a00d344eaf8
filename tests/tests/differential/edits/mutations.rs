//! The edits that people make.

use fastrand::Rng;

use super::model::{Model, ModelBlockKind, Repeat, Text, WORDS, word};

pub fn mutate(model: &mut Model, random: &mut Rng) {
    let depth = usize::from(random.u8(..4) == 0);
    let module = &mut model.modules[depth];
    let index = random.usize(..module.blocks.len());
    let block = &mut module.blocks[index];
    let (address, is_kept) = (block.address(), block.is_resource() || block.kind == ModelBlockKind::Call);
    let moved = |from: &str, to: &str| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n");
    match random.u8(..20) {
        0..4 => block.texts[random.usize(..2)] = Text::generate(index, 0, random),
        4..7 => block.texts.iter_mut().for_each(|text| reword(text, random)),
        7 => module.blocks.iter_mut().flat_map(|block| &mut block.texts).for_each(|text| restyle(text, random)),
        8 | 9 => {
            block.name.push('x');
            module.notes.extend((is_kept && random.bool()).then(|| moved(&address, &block.address())));
        }
        10..13 if block.kind != ModelBlockKind::Local => {
            let old = std::mem::replace(&mut block.repeat, Repeat::generate(index, random));
            let ends = [&old, &block.repeat].map(|repeat| format!("{address}{}", first_key(repeat)));
            module.notes.extend((is_kept && ends[0] != ends[1] && random.bool()).then(|| moved(&ends[0], &ends[1])));
        }
        13 => match &mut block.repeat {
            Repeat::List(words) | Repeat::Keys(words) if !words.is_empty() => {
                _ = words.remove(random.usize(..words.len()))
            }
            _ => block.ignores = random.bool().then(|| random.usize(..3)),
        },
        14 => {
            block.kind = ModelBlockKind::Gone;
            let removed = format!("removed {{\nfrom = {address}\nlifecycle {{\ndestroy = {}\n}}\n}}\n", random.bool());
            module.notes.extend((is_kept && random.bool()).then_some(removed));
        }
        15 => module.add(depth == 0, random),
        16 => module.default = word(random),
        17 => model.given = random.bool().then(|| word(random)),
        18 => model.file = word(random),
        _ if random.bool() => model.is_sensitive = true,
        _ => block.depends_on = (index > 0).then(|| random.usize(..index)),
    }
}

fn first_key(repeat: &Repeat) -> String {
    match repeat {
        Repeat::Once => String::new(),
        Repeat::Keys(words) => format!("[\"{}\"]", words.first().unwrap_or(&WORDS[0])),
        _ => "[0]".into(),
    }
}

fn parts(text: &mut Text) -> Vec<&mut Text> {
    match text {
        Text::Pair(parts, _) => parts.iter_mut().collect(),
        Text::Choice(parts) => parts.iter_mut().collect(),
        Text::Through(_, inner) => vec![inner],
        _ => Vec::new(),
    }
}

fn reword(text: &mut Text, random: &mut Rng) {
    match text {
        Text::Word(old) => *old = word(random),
        Text::Read(_, which) if random.u8(..4) == 0 => *which = random.usize(..3),
        _ => parts(text).into_iter().for_each(|part| reword(part, random)),
    }
}

/// Changes how it is written, and not its value.
fn restyle(text: &mut Text, random: &mut Rng) {
    if let Text::Pair(_, style) = text {
        *style = random.usize(..3);
    }
    parts(text).into_iter().for_each(|part| restyle(part, random));
}
