import en from "./en.json"
import pl from "./pl.json"

export default { en: { usage: en }, pl: { usage: pl } }
