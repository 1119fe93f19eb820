package onebit.os.cli;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import onebit.os.api.SettingsRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.box.Box;
import onebit.os.box.ConfigModels;
import onebit.os.box.Models;
import onebit.os.box.Reconfiguration;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.BoxToml;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingDifference;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/**
 * This command never prompts, so it behaves the same in a script. The box itself reverts a change that locks the user
 * out.
 */
@Command(name = "config", description = "Show what a box.toml changes and apply it, or export the box's own.")
final class ConfigCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "A box.toml. A key that it leaves out stays as it is.")
    Optional<Path> file = Optional.empty();

    @Option(
            names = "--unset",
            paramLabel = "KEY",
            description = "Unset a key, such as network.address, or a table, such as wifi.")
    List<String> unset = new ArrayList<>();

    @Option(names = "--dry-run", description = "Only show what would change.")
    boolean dryRun;

    @Option(names = "--export", description = "Print a box.toml that rebuilds the box.")
    boolean export;

    @Option(names = "--secrets", description = "With --export: include keys and passwords.")
    boolean secrets;

    @Option(names = "--confirm", description = "Keep the change that waits for a fresh login.")
    boolean confirm;

    @Option(names = "--undo", description = "Undo the change that waits, now.")
    boolean undo;

    @Override
    public Integer call() throws IOException {
        boolean changes = file.isPresent() || !unset.isEmpty();
        if (Stream.of(changes, export, confirm, undo).filter(given -> given).count() != 1) {
            throw new BadInput(
                    "config does one thing at a time",
                    "give a FILE or --unset, or one of --export, --confirm and --undo");
        }
        if ((secrets && !export) || (dryRun && !changes)) {
            throw new BadInput("--secrets is for --export, and --dry-run for a FILE or --unset", "leave it out");
        }
        if (export) {
            requireOneBox("--export writes one box's file");
            return boxes.asText(this::exported);
        }
        if (changes) {
            var config = read();
            return boxes.asText(box -> change(boxes, box, config, dryRun));
        }
        return boxes.asText(box -> confirm
                ? new Reconfiguration(box).confirmWhatWaits()
                : box.call(new SettingsRequest.Undo()).text());
    }

    private BoxConfig read() {
        var config = file.map(BoxConfig::read).orElse(BoxConfig.NONE);
        for (var name : unset) {
            config = config.with(config.change().unsetting(name));
        }
        if (config.change().sets(Setting.HOSTNAME) || config.change().sets(Setting.ADDRESS)) {
            requireOneBox("two boxes cannot have the same hostname or address");
        }
        return config;
    }

    private void requireOneBox(String reason) {
        if (boxes.hosts().size() > 1) {
            throw new BadInput(reason, "name one box");
        }
    }

    /** Prints the changes before applying them, since that may take minutes or fail. */
    static String change(BoxCommand boxes, Box box, BoxConfig config, boolean dryRun) throws IOException {
        var settings = new Reconfiguration(box);
        var plan = settings.plan(config.change());
        var steps = ConfigModels.plan(box, config.models());
        var differences = Stream.concat(
                        plan.differences().stream(), steps.stream().map(ConfigModels.Step::shown))
                .toList();
        Text.columns(differences.stream().map(SettingDifference::row))
                .lines()
                .forEach(line -> System.out.println(boxes.label(box) + line));
        if (dryRun) {
            return differences.isEmpty()
                    ? "Nothing to change."
                    : "Nothing was changed."
                            + (plan.confirmBy().isPresent() ? " The change would need a fresh login." : "");
        }
        var said = settings.apply(config.change(), plan, moved -> {
            if (!plan.differences().isEmpty() && !steps.isEmpty()) {
                Progress.step(box.host() + ": the settings are applied; the models come next");
            }
            for (var step : steps) {
                step.action().accept(new Models(moved));
            }
        });
        return plan.differences().isEmpty() && !steps.isEmpty() ? "Applied." : said;
    }

    private String exported(Box box) throws IOException {
        var current = box.call(new SettingsRequest.Read(secrets));
        if (!current.withheld().isEmpty()) {
            Progress.step("Left out without --secrets: "
                    + current.withheld().stream().map(Setting::key).collect(joining(", ")));
        }
        return BoxToml.of(new BoxSettings(current.values()), current.withheld(), ConfigModels.entriesOf(box));
    }
}
