import { ConfigError, loadConfig } from "../../../lib/config/load";
import { EXIT, type CommonOptions, type DefineCommand } from "../context";

export const define: DefineCommand = (command, context) => {
  command.addHelpText("after", "\nExample:\n  bigtally check -c bigtally.yaml").action(({ config }: CommonOptions) => {
    try {
      loadConfig(config);
      context.stdout.write(`${config} has no faults.\n`);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      context.stderr.write(`${error.message}\n`);
      context.setExitCode(EXIT.found);
    }
  });
};
