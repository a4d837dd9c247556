//! A module as LLVM IR.

use std::fmt::Write;

use super::{Kind, Module, lines, text};

impl Module {
    pub fn print(&self) -> String {
        let own: usize = self.symbols.iter().map(|symbol| symbol.text.bytes()).sum();
        let shared: usize = self.metadata.nodes.values().map(|node| node.len() + 16).sum();
        // With room for the rest, so that the text is not copied.
        let mut out = String::with_capacity((own + shared) / 16 * 17 + (64 << 10));
        out.push_str(&self.header);
        self.types.iter().for_each(|(name, (_, layout))| _ = writeln!(out, "%{name} = {layout}"));
        for kind in [Kind::Variable, Kind::Declaration, Kind::Function] {
            for symbol in self.symbols.iter().filter(|symbol| symbol.kind == kind) {
                out.extend([&symbol.text.code, "\n"]);
                match symbol.lines.shift {
                    0 => out.push_str(&symbol.text.metadata),
                    shift => lines::copy_moved(&symbol.text.metadata, &mut out, |_| shift),
                }
            }
        }
        self.groups.iter().for_each(|(number, group)| _ = writeln!(out, "attributes #{number} = {group}"));
        self.metadata.named.iter().for_each(|(name, list)| _ = writeln!(out, "!{name} = {list}"));
        self.metadata.print_unit(&mut out);
        for (&number, node) in &self.metadata.nodes {
            out.push('!');
            text::push_number(&mut out, number);
            out.extend([" = ", node, "\n"]);
        }
        out
    }
}
