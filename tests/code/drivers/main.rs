#![allow(dead_code)]

fn next_bytes() -> Option<Vec<u8>> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).unwrap();
    let byte = |i| u8::from_str_radix(&line[2 * i..2 * i + 2], 16).unwrap();
    (!line.starts_with('-')).then(|| (0..line.len() / 2).map(byte).collect())
}

fn next_text() -> Option<&'static str> {
    next_bytes().map(|bytes| &*String::from_utf8(bytes).unwrap().leak())
}

fn next_number() -> f64 {
    f64::from_le_bytes(next_bytes().unwrap().try_into().unwrap())
}

fn next_boolean() -> Option<bool> {
    Some(next_number()).filter(|number| !number.is_nan()).map(|number| number == 1.0)
}

trait Show: std::fmt::Debug {
    fn show(&self) {
        print!("{self:?} ");
    }
}
impl Show for f64 {}
impl Show for i32 {}
impl Show for bool {}
impl<const N: usize> Show for [f64; N] {}
impl Show for &str {
    fn show(&self) {
        print!("t{} ", self.bytes().map(|byte| format!("{byte:02x}")).collect::<String>());
    }
}
impl<T: Show> Show for Option<T> {
    fn show(&self) {
        self.as_ref().map_or_else(|| print!("none "), T::show);
    }
}
