use foreplan_syntax::format;

const FORMATTED: &str = r#"# Top
resource "t" "n" {
  a      = -1 - 2 # one
  longer = !b[0]  # two
  list = [for v in [1] : {
    k   = "${v}-%{if v}x%{endif}"
    "é" = f(a, -b...)
  }]

  text = <<-EOT
       kept   ${a}
  EOT
  b    = c ? d.*.e : {}
  nested {}
}
"#;

const UNTIDY: &str = r#"   # Top
resource   "t" "n"{
a=- 1 -2    # one
	longer = ! b [ 0 ] # two
list   = [ for v in[1]: {
k="${ v }-%{ if v }x%{ endif }"
"é" = f (a ,- b ...)
}]
  
text = <<-EOT
       kept   ${ a }
  EOT
b = c?d.*.e:{ }  
nested { }
 }
"#;

#[test]
fn whitespace_is_laid_out() {
    assert_eq!(format(UNTIDY), FORMATTED);
    assert_eq!(format(FORMATTED), FORMATTED);
}

#[test]
fn line_ends_and_the_byte_order_mark_are_kept() {
    let windows = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    assert_eq!(format(&windows(UNTIDY)), windows(FORMATTED));
}

#[test]
fn broken_text_is_left_alone() {
    assert_eq!(format("a   = b.\n"), "a   = b.\n");
}

#[test]
fn brackets_opened_on_the_first_line_of_a_heredoc_do_not_indent() {
    let text = "a {\n  b = <<E\n${f({\n  c = 1\n})}\nE\n}\n ";
    assert_eq!(format(text), text);
}

#[test]
fn a_tab_at_the_very_end_becomes_a_space() {
    assert_eq!(format("a = 1\n\t \t"), "a = 1\n   ");
}
