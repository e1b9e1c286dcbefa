import { testWithout } from "./without-rule";

testWithout(["fence", "tombstones", "commit-check", "help"]);
