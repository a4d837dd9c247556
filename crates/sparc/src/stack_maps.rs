//! Stack maps: for each safepoint, where its marked cells are. `docs/annotations.md` gives the format.

use dag::{Carriage, Homes};
use elf::assembly::{Fragment, SectionRequest};
use elf::{Code, Relocation, RelocationKind};
use rtl::Function;
use rtl::unit::Name;

use crate::Target;
use crate::frame::Frame;
use crate::isa::Reg;
use crate::selected::Area;

/// A name without a dot makes the linker define `__start_` and `__stop_` symbols for it.
const SECTION: &str = "resparc_gc_maps";

const HEADER_BYTES: usize = 16;
const ROOT_BYTES: usize = 12;

pub(crate) fn add_stack_maps(
    code: &mut Code,
    function: &Function,
    homes: &Homes,
    frame: &Frame,
    target: &Target,
) {
    let mut maps = Fragment {
        section: Some(SectionRequest {
            name: Name::new(SECTION),
            // The linker must drop the maps along with a duplicate of their function.
            flags: Some(elf::section::ALLOCATE | elf::section::GROUP),
            kind: Some(elf::section::PROGBITS),
            entry_bytes: 0,
            group: None,
        }),
        align_log2: 2,
        ..Fragment::default()
    };
    for (offset, call) in &code.calls {
        let Some(safepoint) = function.safepoint(*call) else { continue };
        let roots = homes.carried_by(*call).iter().filter_map(|carried| {
            let place = match carried.way {
                Carriage::Register(number) => (Reg::SP, target.save_area_offset(Reg::new(number)).into()),
                Carriage::Slot(slot) => frame.address(Area::Object(slot), 0),
                Carriage::Result(_) | Carriage::Saved => return None,
            };
            Some((place, function.mark(carried.cell)?))
        });
        let (kind, target) = (RelocationKind::Disp32, elf::Target::Code(*offset));
        maps.relocations
            .push((Relocation { offset: maps.bytes.len() as u32, kind, target, addend: 0 }, None));
        maps.bytes.extend(entry(&safepoint.name, &roots.collect::<Vec<_>>()));
    }
    if !maps.bytes.is_empty() {
        maps.data.push(0..maps.bytes.len() as u32);
        code.directives.get_or_insert_default().fragments.push(maps);
    }
}

fn entry(name: &str, roots: &[((Reg, i64), &str)]) -> Vec<u8> {
    let mut texts = Vec::new();
    let mut text = |text: &str| {
        let offset = HEADER_BYTES + ROOT_BYTES * roots.len() + texts.len();
        texts.extend(text.bytes().chain([0]));
        offset as u32
    };
    let mut words = vec![0, 0, roots.len() as u32, text(name)];
    for &((base, offset), info) in roots {
        words.extend([base.number().into(), offset as u32, text(info)]);
    }
    texts.resize(texts.len().next_multiple_of(4), 0);
    words[1] = (4 * words.len() + texts.len()) as u32;
    words.into_iter().flat_map(u32::to_be_bytes).chain(texts).collect()
}
