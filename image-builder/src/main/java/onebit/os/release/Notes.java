package onebit.os.release;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.channel.ReleaseName;
import onebit.os.image.DiskImage;
import onebit.os.image.ImageDiff;

/** A release's notes, in Markdown: how it differs from each release that boxes are likely to run. */
public final class Notes {
    private Notes() {}

    public static String of(DiskImage image, List<ReleaseMaker.Earlier> earlier) throws IOException {
        var manifest = image.manifest();
        var notes = new StringBuilder("# %s %s (%s)\n\nKernel %s. Root hash `%s`.\n"
                .formatted(
                        manifest.name(), manifest.version(), manifest.engine(), manifest.kernel(), image.rootHash()));
        for (var old : earlier) {
            var diff = ImageDiff.between(old.folder().resolve(old.name().file(ReleaseName.MANIFEST)), image.file());
            var rows = Stream.concat(diff.pins().stream(), diff.packages().stream())
                    .map(change -> "| %s | %s | %s |\n".formatted(change.name(), change.from(), change.to()))
                    .collect(joining());
            notes.append("\n## Since %s\n\n".formatted(old.name().version()))
                    .append(
                            rows.isEmpty()
                                    ? "No pin or package changed.\n"
                                    : "| what | from | to |\n|---|---|---|\n" + rows);
        }
        return notes.toString();
    }
}
