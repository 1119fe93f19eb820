package onebit.os.release.weekly;

import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Http;
import onebit.os.base.Places;
import onebit.os.base.TextFile;
import onebit.os.keys.SigningKeys;
import onebit.os.release.Publishing;
import onebit.os.release.Site;
import onebit.os.release.Target;
import onebit.os.release.github.GitHubReleases;
import onebit.os.toml.TomlTable;

/** One [targets.NAME] table: a folder, or a repository on GitHub. */
public record TargetSettings(Place place, Publishing.Policy policy) {
    sealed interface Place {}

    record Folder(Path folder) implements Place {}

    record GitHub(URI api, String repository, String branch, Path tokenFile) implements Place {}

    static TargetSettings read(TomlTable table, Path folder) {
        var repository = table.string("github", TomlTable.Form.of("[\\w.-]+/[\\w.-]+", "OWNER/NAME"));
        Place place;
        if (repository.isPresent()) {
            table.allowing("github", "token-file", "api", "branch", "private-kernels", "move-to");
            place = new GitHub(
                    Http.address(table.string("api", Settings.ADDRESS).orElse("https://api.github.com")),
                    repository.orElseThrow(),
                    table.string("branch", Settings.BRANCH).orElse("channels"),
                    Places.resolve(folder, table.requiredString("token-file", Settings.PATH)));
        } else {
            table.allowing("folder", "github", "private-kernels", "move-to");
            place = new Folder(Places.resolve(folder, table.requiredString("folder", Settings.PATH)));
        }
        return new TargetSettings(
                place,
                new Publishing.Policy(
                        table.flag("private-kernels", false), table.string("move-to", TomlTable.Form.ANY)));
    }

    public Target open() {
        return switch (place) {
            case Folder own -> new Site(own.folder());
            case GitHub hub -> new GitHubReleases(hub.api(), hub.repository(), hub.branch(), token(hub.tokenFile()));
        };
    }

    public Publishing publishing(SigningKeys keys) {
        return new Publishing(open(), policy, keys);
    }

    /** A token that cannot be read cannot leak, and the preflight reports it. */
    Optional<String> secret() {
        try {
            return place instanceof GitHub hub ? Optional.of(token(hub.tokenFile())) : Optional.empty();
        } catch (BadInput _) {
            return Optional.empty();
        }
    }

    private static String token(Path file) {
        var token = TextFile.read(file).strip();
        if (!token.matches("[!-~]+")) {
            throw new BadInput(file + " does not hold one token", "put the token in it, alone on one line");
        }
        return token;
    }
}
