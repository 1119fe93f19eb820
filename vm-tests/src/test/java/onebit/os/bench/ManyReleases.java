package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.crypto.Checksums;

/** `release` and `promote` on a folder with a few releases, and then with fifty more. */
record ManyReleases(Ours project) {
    List<Result> measure(int runs) throws IOException {
        var first = project.release("1");
        var results = new ArrayList<>(publish("2", "", runs));
        for (int older = 0; older < 50; older++) {
            copy(first, first.resolveSibling("1bit-os_stock_0." + older));
        }
        results.addAll(publish("3", "-50", runs));
        return results;
    }

    private List<Result> publish(String series, String suffix, int runs) throws IOException {
        var promote = new Result("promote" + suffix, "s", new ArrayList<>(), List.of());
        Result.Side release = run -> {
            var version = series + "." + run;
            project.buildForRelease(version);
            double seconds = project.publish();
            promote.ours()
                    .add(project.time(
                            "promote", version, "--to", "releases", "--channel", "stable", "--waive", "no GPU"));
            return seconds;
        };
        return List.of(Result.interleaved("release" + suffix, runs, release, null), promote);
    }

    // Hard links, since fifty real releases would take 20 GB. The copy's signature is wrong, but no command checks it.
    private static void copy(Path release, Path target) throws IOException {
        var from = release.getFileName() + ".";
        var to = Files.createDirectory(target).getFileName() + ".";
        for (var file : Io.list(release)) {
            var name = file.getFileName().toString();
            if (name.equals(Checksums.NAME)) {
                Files.writeString(target.resolve(name), Files.readString(file).replace(from, to));
            } else {
                Files.createLink(target.resolve(name.replace(from, to)), file);
            }
        }
    }
}
