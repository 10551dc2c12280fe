//! The lines of the final code, and the selected instructions that each came from.

use super::{CodeLine, Explanation, Item, Rule};
use crate::assembly::Lines;
use crate::emit::{Cause, Reason};

/// No more lines than this lie between two blocks.
const MOST_PADDING: usize = 16;

impl Explanation {
    /// `listing` is that of [`Explanation::code`]. Its labels and directives are left out.
    pub fn code_items(&self, listing: &Lines) -> Vec<Item<CodeLine>> {
        let mut all_causes = vec![Vec::new(); listing.offsets.len()];
        let line_at = |offset| listing.offsets.partition_point(|&(_, start)| start < offset);
        for (bytes, cause) in &self.code.causes {
            all_causes[line_at(bytes.start)..line_at(bytes.end)]
                .iter_mut()
                .for_each(|line| line.push(*cause));
        }
        let body = all_causes.iter().take_while(|line| line.is_empty()).count();

        let ends =
            listing.offsets.iter().skip(1).map(|&(_, next)| next).chain([self.code.bytes.len() as u32]);
        let mut items = Vec::new();
        for ((&(line, start), end), causes) in listing.offsets.iter().zip(ends).zip(&all_causes) {
            let (block, remark) = match causes.first() {
                Some(first) => {
                    let is_all_alike = causes.iter().all(|cause| cause.reason == first.reason);
                    (Some(self.owners[first.block as usize]), remark(first.reason).filter(|_| is_all_alike))
                }
                None if start >= self.code.text_size => (None, Some("constant")),
                None if items.len() < body => (Some(self.owners[0]), remark(Reason::Prologue)),
                // Padding and labels go with the block that they lead into.
                None => {
                    let next = all_causes[items.len()..].iter().take(MOST_PADDING).flatten().next();
                    (next.map(|next| self.owners[next.block as usize]), None)
                }
            };
            items.push(Item {
                text: listing.text[line].trim().into(),
                block,
                from: causes
                    .iter()
                    .filter(|cause| serves_instruction(cause))
                    .map(|it| it.inst as usize)
                    .collect(),
                rules: causes.iter().filter_map(|cause| rule(cause.reason)).collect(),
                detail: CodeLine { bytes: start..end, remark },
            });
        }
        items
    }
}

/// A spill follows the definition of its value, and has nothing to do with the next instruction.
fn serves_instruction(cause: &Cause) -> bool {
    !matches!(cause.reason, Reason::Spill | Reason::Prologue)
}

fn remark(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::Instruction | Reason::Jump => return None,
        Reason::Prologue => "prologue",
        Reason::Move => "move",
        Reason::Spill => "spill",
        Reason::Reload => "reload",
        Reason::Remake => "remade",
    })
}

fn rule(reason: Reason) -> Option<Rule> {
    let (action, subject) = match reason {
        Reason::Instruction => return None,
        Reason::Jump => ("lay out", "a jump, since the successor does not come next"),
        Reason::Prologue => ("lay out", "the frame is made only on this path"),
        Reason::Move => ("allocate", "a move between registers"),
        Reason::Spill => ("allocate", "a spill to the stack"),
        Reason::Reload => ("allocate", "a reload from the stack"),
        Reason::Remake => ("allocate", "a constant is made again in place of a reload"),
    };
    Some(Rule { action, subject: subject.into(), site: None })
}
