// Google's clients look for a metadata server unless told that there is none.
process.env.METADATA_SERVER_DETECTION = "none";

// A developer's own settings must not point a test at a real project or a shared emulator.
for (const name of Object.keys(process.env)) {
  if (/^(BIGTALLY_|GOOGLE_CLOUD_PROJECT$|GOOGLE_APPLICATION_CREDENTIALS$)|_EMULATOR_HOST$/.test(name)) {
    Reflect.deleteProperty(process.env, name);
  }
}
