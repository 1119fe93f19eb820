package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import onebit.os.base.Difference;
import onebit.os.base.Json;
import onebit.os.base.Text;
import onebit.os.image.report.ImageDiff;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Show how two images differ: pins, packages, files and sizes.")
final class DiffCommand implements Callable<Integer> {
    private static final int FILES_SHOWN = 40;

    @Parameters(index = "0", paramLabel = "OLD", description = ImageForms.DESCRIPTION + "; or a manifest.")
    String older = "";

    @Parameters(index = "1", paramLabel = "NEW", description = "Another.")
    String newer = "";

    @Mixin
    ImageForms forms = new ImageForms();

    @Option(names = "--all", description = "List every file, not only the 40 whose size changed most.")
    boolean all;

    @Option(names = "--json", description = "Print it all as JSON.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        var diff = ImageDiff.between(side(older), side(newer));
        System.out.print(json ? Json.pretty(diff) : asText(diff));
        return 0;
    }

    private ImageDiff.Side side(String source) throws IOException {
        return source.endsWith(".json")
                ? ImageDiff.Side.ofManifest(Path.of(source))
                : ImageDiff.Side.of(forms.open(source));
    }

    private String asText(ImageDiff diff) {
        var changes = section("Image", diff.image())
                + section("Pins", diff.pins())
                + section("Packages", diff.packages())
                + files(diff.files());
        var sizes = diff.sizes().stream()
                .map(size -> List.of(
                        size.name(),
                        Text.size(size.before()),
                        "-> " + Text.size(size.after()),
                        growth(size.before(), size.after())));
        return (changes.isEmpty() ? "No differences\n" : changes)
                + (diff.filesCompared()
                        ? "Sizes\n" + Text.columns(sizes)
                        : "Files and sizes were not compared: that takes two images\n")
                + (diff.needsHardwareTest()
                        ? "The kernel, firmware, microcode or engine changed: this needs a test on hardware, which no VM can give\n"
                        : "");
    }

    private static String section(String title, List<Difference> differences) {
        var rows = differences.stream()
                .map(one -> List.of(
                        one.name(),
                        StringUtils.defaultIfEmpty(one.from(), "(none)"),
                        "-> " + StringUtils.defaultIfEmpty(one.to(), "(none)")));
        return differences.isEmpty() ? "" : title + "\n" + Text.columns(rows);
    }

    private String files(List<ImageDiff.FileChange> files) {
        var rows = files.stream()
                .sorted(Comparator.comparingLong(file -> -Math.abs(file.sizeAfter() - file.sizeBefore())))
                .limit(all ? files.size() : FILES_SHOWN)
                .sorted(Comparator.comparing(ImageDiff.FileChange::path))
                .map(file -> List.of(file.change(), growth(file.sizeBefore(), file.sizeAfter()), file.path()));
        var more = all || files.size() <= FILES_SHOWN
                ? ""
                : "  and %d more; --all lists them\n".formatted(files.size() - FILES_SHOWN);
        return files.isEmpty() ? "" : "Files (" + files.size() + ")\n" + Text.columns(rows) + more;
    }

    private static String growth(long before, long after) {
        return (after < before ? "-" : "+") + Text.size(Math.abs(after - before));
    }
}
