//! How many records each wave brings to a sheet, in little memory.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The records that one wave brings to a sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaveCount {
    /// The wave, from 1.
    pub wave: u64,
    /// Its records on the sheet.
    pub records: u64,
}

/// The waves on a sheet. Neighbours of the same size are held as one stretch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WaveCounts(Vec<(WaveCount, u64)>);

impl WaveCounts {
    /// Counts more records; `wave` is the last one counted or a later one.
    pub fn add(&mut self, wave: u64, mut records: u64) {
        if let Some((first, length)) = self.0.last_mut()
            && first.wave + *length - 1 == wave
        {
            records += first.records;
            *length -= 1;
            if *length == 0 {
                self.0.pop();
            }
        }
        match self.0.last_mut() {
            Some((first, length)) if first.wave + *length == wave && first.records == records => *length += 1,
            _ => self.0.push((WaveCount { wave, records }, 1)),
        }
    }

    /// Every wave in turn.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = WaveCount> + '_ {
        self.stretches().flat_map(|(first, length)| {
            (first.wave..first.wave + length).map(move |wave| WaveCount { wave, ..first })
        })
    }

    /// Each stretch of neighbouring waves of one size: its first wave, and how many there are.
    pub fn stretches(&self) -> impl DoubleEndedIterator<Item = (WaveCount, u64)> + '_ {
        self.0.iter().copied()
    }
}

impl Serialize for WaveCounts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for WaveCounts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut counts = WaveCounts::default();
        Vec::<WaveCount>::deserialize(deserializer)?
            .iter()
            .for_each(|count| counts.add(count.wave, count.records));
        Ok(counts)
    }
}
