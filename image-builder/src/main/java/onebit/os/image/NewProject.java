package onebit.os.image;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.profile.OwnCheck;
import org.apache.commons.lang3.StringUtils;

/** What `init` writes: the built-in project under a name of its own, ready for git and CI. */
public final class NewProject {
    private static final String WORKFLOW = ".github/workflows/boot-test.yml";
    private static final String OVERLAY = "overlays/site";
    private static final String CHECK = OVERLAY + OwnCheck.FOLDER + "/data-is-writable";
    private static final int LONGEST_NAME = 40;

    private NewProject() {}

    /** Returns the definition's path. */
    public static Path create(Path folder) throws IOException {
        var file = Project.start(folder);
        var definition = Files.readString(file)
                .replace("name = \"1bit-os\"", "name = \"%s\"".formatted(nameFor(folder)))
                .replace("overlays = []", "overlays = [\"%s\"]".formatted(OVERLAY));
        Map<String, String> extras = new LinkedHashMap<>();
        extras.put(".gitignore", Io.resource(NewProject.class, "new-project/gitignore"));
        extras.put(WORKFLOW, Files.readString(Places.home().resolve(WORKFLOW)));
        extras.put(CHECK, Io.resource(NewProject.class, "new-project/data-is-writable"));
        for (var extra : extras.entrySet()) {
            var path = folder.resolve(extra.getKey());
            if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
                Progress.step(path + " exists already, and stays as it is");
            } else {
                AtomicFile.writeString(path, extra.getValue());
            }
        }
        folder.resolve(CHECK).toFile().setExecutable(true, false);
        AtomicFile.writeString(file, definition + Io.resource(NewProject.class, "new-project/update.toml"));
        return file;
    }

    /** The folder's name, in the form of a host name. */
    private static String nameFor(Path folder) {
        var words = StringUtils.stripAccents(
                        String.valueOf(folder.toAbsolutePath().normalize().getFileName()))
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9]+", "-");
        var name = StringUtils.strip(StringUtils.left(StringUtils.strip(words, "-"), LONGEST_NAME), "-");
        return name.isEmpty() ? "my-os" : name;
    }
}
