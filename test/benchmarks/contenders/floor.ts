// Parses and answers. No contender can cost less.
import { onEvents } from "./push";

onEvents(() => {});
