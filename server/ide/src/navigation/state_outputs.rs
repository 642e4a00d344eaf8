//! The occurrences of an output in the roots that read it from a state.

use foreplan_analysis::{Location, ObjectName};
use foreplan_syntax::{Name, Word};

use super::occurrences::name_location;
use super::{Entity, EntityName, Occurrence, Role};
use crate::Document;
use crate::document::touches;

impl Document<'_> {
    /// The output of another root that is read at an offset. If environments read different roots, the first counts.
    pub(super) fn state_output_at(&self, offset: u32) -> Option<Occurrence> {
        let is_here = |(_, place): &(Name, Location)| place.source.id == self.source.id && touches(place.span, offset);
        let read_here = |index| Some((index, self.module.state_outputs_read(index).into_iter().find(is_here)?));
        let (index, (name, place)) = self.module.state_readers().find_map(read_here)?;
        let block = self.checker.state_block(self.folders, self.module.clone(), index);
        let (producer, _) = block.reads.iter().find_map(|(_, read)| read.producer.as_ref())?;
        let entity = Entity {
            folder: producer.module.as_path().into(),
            name: EntityName::Object(ObjectName::Output(name.clone())),
        };
        Some(occurrence(entity, name, &place))
    }

    /// The places that read an output from the state of a root that runs its module.
    pub(super) fn reads_from_state(&self, entity: &Entity) -> Vec<Occurrence> {
        let EntityName::Object(ObjectName::Output(name)) = &entity.name else { return Vec::new() };
        let units = self.units_of(&entity.folder);
        let roots: Vec<_> = units.iter().map(|unit| unit.folder.as_path()).chain([&*entity.folder]).collect();
        let mut blocks = self.checker.readers_of_states(&roots);
        blocks.retain(|block| {
            block.reads.iter().flat_map(|(_, read)| &read.producer).any(|(it, _)| *it.module == *entity.folder)
        });
        let uses = blocks.iter().flat_map(|block| block.module.state_outputs_read(block.index));
        uses.filter(|(read, _)| read == name).map(|(name, place)| occurrence(entity.clone(), name, &place)).collect()
    }
}

fn occurrence(entity: Entity, text: Name, place: &Location) -> Occurrence {
    let location = name_location(&place.source, &Word { text, span: place.span });
    Occurrence { entity, location, extent: place.span, role: Role::Read }
}
