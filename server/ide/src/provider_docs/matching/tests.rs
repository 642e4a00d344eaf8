use super::*;

/// Describes the argument at `path`, in a schema that has these paths.
fn describe(page: &str, schema: &str, path: &str) -> Option<String> {
    let paths: Vec<Vec<&str>> = schema.split_whitespace().map(|path| path.split('.').collect()).collect();
    let wanted: Vec<&str> = path.split('.').collect();
    let (name, outer) = wanted.split_last().unwrap();
    let level = |depth: usize| -> Members {
        let inside = paths.iter().filter_map(|path| path.strip_prefix(&outer[..depth]));
        inside.map(|rest| (rest[0], rest.len() > 1)).collect()
    };
    let (page, levels) = (IndexedPage::parse(page), Vec::from_iter((0..=outer.len()).map(level)));
    page.describe(outer, &page.lists_for(outer, &levels), name, &levels[outer.len()])
}

/// Each argument must be described by its own path, as in "Is `door.size`."
#[track_caller]
fn assert_all_found(page: &str, schema: &str) {
    for path in schema.split_whitespace() {
        assert_eq!(describe(page, schema, path), Some(format!("Is `{path}`.")));
    }
}

#[test]
fn sentences_introduce_blocks() {
    let page = "## Arguments Reference\n\nThese can be set:\n\n* `size` - (Required) Is `size`.\n\n\
        ~> **Note:** A `door` block needs a `size`:\n\n* `door` - (Optional) A door.\n\n---\n\n\
        When `size` is `large`, this can be set too:\n\n* `floors` - (Optional) Is `floors`.\n\n---\n\n\
        A `lock` block within the `window` block supports the following:\n\n* `size` - Is `window.lock.size`.\n\n\
        A `lock` block within the `door` block supports the following:\n\n* `size` - Is `door.lock.size`.\n\n\
        A `door` block supports the following\n\n* `size` - Is `door.size`.\n* `lock` - A lock.\n\n\
        ## Attributes Reference\n\n* `id` - Is `id`.\n\nA `door` block exports the following:\n\n* `id` - Is `door.id`.\n\n\
        ## Timeouts\n\n* `create` - Is `timeouts.create`.\n\n## Import\n\n* `size` - Not an argument.";
    assert_all_found(page, "size floors id door.size door.id door.lock.size window.lock.size timeouts.create");
}

#[test]
fn headings_introduce_blocks_in_the_order_of_their_nesting() {
    let page = "## Argument Reference\n\nThe following arguments are required:\n\n* `name` - Is `name`.\n\n\
        The following arguments are optional:\n\n* `front_door` - A door.\n* `roof` - A roof.\n* `tags` - Is `tags`.\n\n\
        ### Front Doors\n\nThe following arguments are required:\n\n* `paint` - Paint.\n\n\
        The following arguments are optional:\n\n* `name` - Is `front_door.name`.\n\n\
        #### paint\n\n* `name` - Is `front_door.paint.name`.\n\n\
        ### `roof` Configuration Block\n\n* `paint` - Paint.\n\n#### paint\n\n* `name` - Is `roof.paint.name`.";
    assert_all_found(page, "name tags front_door.name front_door.paint.name roof.paint.name");
}

#[test]
fn links_choose_between_blocks_of_one_name() {
    let page = "## Argument Reference\n\n* `a` -\n  (Optional)\n  See [below](#nested_a).\n\n* `b` - See [below](#nested_b).\n\n\
        <a name=\"nested_a\"></a>The `a` block supports:\n\n* `probe` - See [below](#nested_a_probe).\n\n\
        <a name=\"nested_b\"></a>The `b` block supports:\n\n* `probe` - See [below](#nested_b_probe).\n\n\
        <a name=\"nested_b_probe\"></a>The `probe` block supports:\n\n* `port` -\n  (Required)\n  Is `b.probe.port`.\n\n\
        <a name=\"nested_a_probe\"></a>The `probe` block supports:\n\n* `port` - Is `a.probe.port`.";
    assert_all_found(page, "a.probe.port b.probe.port");
}

#[test]
fn generated_pages_name_whole_paths() {
    let page = "## Schema\n\n### Required\n\n- `name` (String) Is `name`.\n\n### Read-Only\n\n- `id` (String) Is `id`.\n\n\
        ### Nested Schema for `a.rule`\n\nOptional:\n\n- `name` (List of String) Is `a.rule.name`.\n\n\
        ### Nested Schema for `b.rule`\n\nRequired:\n\n- `name` (String, Sensitive) Is `b.rule.name`.";
    assert_all_found(page, "name id a.rule.name b.rule.name");
    assert_eq!(describe(page, "name id c.rule.name", "c.rule.name"), None);
}

#[test]
fn indented_items_are_members_or_values() {
    let page = "## Argument Reference\n\n* `door` - A door.\n    * `kind` - Is `door.kind`.\n\
        * `kind` - One of:\n    * `hut` - Small.\n    * `hall` - Large.\n\
        * `width`, `height` - A size.\n* `lock.0.code` - Is `lock.code`.";
    let schema = "door.kind kind width height lock.code";
    let describe = |path| describe(page, schema, path).unwrap();
    assert_eq!([describe("door"), describe("door.kind")], ["A door.", "Is `door.kind`."]);
    assert_eq!(describe("kind"), "One of:\n\n- `hut` - Small.\n- `hall` - Large.");
    assert_eq!([describe("height"), describe("lock.code")], ["A size.", "Is `lock.code`."]);
}

#[test]
fn a_list_with_another_title_is_found_by_its_entries() {
    let page = "## Argument Reference\n\n* `name` - A name.\n\n\
        ### Settings of Any Opening\n\n* `name` - Its name.\n* `width` - Its width.\n* `height` - Its height.";
    let schema = "name door.name door.width door.height";
    assert_eq!(describe(page, schema, "door.name").as_deref(), Some("Its name."));
}

#[test]
fn an_undocumented_argument_does_not_get_the_text_of_a_namesake() {
    let page = "## Argument Reference\n\n* `name` - A name.\n* `door` - A door.\n* `roof` - A roof.\n\n\
        ### door\n\n* `size` - Its size.\n\nThe following arguments are optional:\n\n* `colour` - Its colour.";
    let schema = "name size colour door.name door.size door.colour roof.name roof.size roof.colour";
    for path in ["size", "colour", "door.name", "roof.name", "roof.size", "roof.colour"] {
        assert_eq!(describe(page, schema, path), None, "{path}");
    }
}

#[test]
fn the_summary_is_the_first_paragraph_that_is_not_a_note() {
    let page =
        "---\n# A comment\ndescription: x\n---\n\n# acme_house\n\n-> A note.\n\nManages a [house](a.html).\n\nMore.";
    assert_eq!(IndexedPage::parse(page).summary().as_deref(), Some("Manages a house."));
}

#[test]
fn any_prefix_of_a_page_can_be_read() {
    let page =
        "---\né\n---\n# é\n* é - (é\n  * `a`/`é` (\n    * ![é](é) *é* <a name=\n\n> * `a.`\n\n### `a`\n```\n* `b` - é";
    for (end, _) in page.char_indices() {
        assert_eq!(describe(&page[..end], "a.b", "a.b"), None);
    }
}
