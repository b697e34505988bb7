//! Text for each key type in its several spellings, with the bytes that `docs/format.md` says it stands for.

use coucal::KeyType;

use crate::keys::mix;

/// Text number `n` and its bytes. Each four numbers in a row spell one key.
pub(crate) fn valid(key_type: KeyType, n: u64) -> (String, Vec<u8>) {
    let (value, way) = (mix(n / 4, 8), n as usize % 4);
    let digits = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let (ways, bytes) = match key_type {
        KeyType::U64 => {
            let ways =
                [format!("{value}"), format!("{}", value.cast_signed()), format!("00{value}"), format!(" {value}\t")];
            (ways, value.to_le_bytes().to_vec())
        }
        KeyType::Ip => {
            let [a, b, c, d, ..] = value.to_le_bytes();
            let (four, six) = (format!("{a}.{b}.{c}.{d}"), format!("::FFFF:{a:X}{b:02X}:{c:x}{d:02x}"));
            (
                [format!("{four}/32"), format!("::ffff:{four}"), four, six],
                [&[0; 10][..], &[255, 255, a, b, c, d]].concat(),
            )
        }
        KeyType::Hex => {
            let bytes = value.to_le_bytes().repeat([1, 3, 16, 17, 40][value as usize % 5]);
            let text = digits(&bytes);
            ([text.to_uppercase(), format!("0x{text}"), format!(" 0X{text} "), text], bytes)
        }
        KeyType::Uuid => {
            let bytes = [value, !value].map(u64::to_be_bytes).concat();
            let text = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| digits(&bytes[group])).join("-");
            ([digits(&bytes).to_uppercase(), format!("{{{text}}}"), format!("urn:uuid:{text}"), text], bytes)
        }
        KeyType::TextIgnoreCase => {
            let length = [2, 5, 12, 16, 40, 300][value as usize % 6];
            let text: String = format!("{value:x}@az[`{{").chars().cycle().take(length).collect();
            let (folded, other) = if value.is_multiple_of(7) { ("sséz", "ßÉZ") } else { ("z", "Z") };
            let lower = format!("{folded}{text}");
            (
                [
                    lower.to_uppercase(),
                    format!("{other}{text}"),
                    format!("{folded}{}", text.to_uppercase()),
                    lower.clone(),
                ],
                lower.into(),
            )
        }
        _ => (std::array::from_fn(|_| format!("Key {value}")), format!("Key {value}").into()),
    };
    (ways[way].clone(), bytes)
}

/// Some text that is not of this key type, if there is any.
pub(crate) fn invalid(key_type: KeyType, choice: usize) -> Option<&'static str> {
    let texts = match key_type {
        KeyType::U64 => ["", "1.0", "18446744073709551616"],
        KeyType::Ip => ["192.0.2.0/24", "192.0.2.01", "host"],
        KeyType::Hex => ["abc", "0x", "fg"],
        KeyType::Uuid => ["", "00112233-4455-6677-8899-aabbccddeef", "{00112233445566778899aabbccddeeff}"],
        _ => return None,
    };
    Some(texts[choice % texts.len()])
}
