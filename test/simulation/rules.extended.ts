import RULES from "./rules.json";
import { testWithout } from "./without-rule";

testWithout(Object.keys(RULES));
