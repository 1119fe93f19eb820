package onebit.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import onebit.os.base.Places;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestProxy;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher in a checkout that has nothing else in it, in a user's home. */
class LauncherTest {
    private static final String NOBODY = "65534";

    @TempDir
    Path home;

    private Path checkout;

    @BeforeEach
    void checkOut() throws IOException {
        checkout = home.resolve("checkout");
        FileUtils.copyDirectory(
                Places.home().resolve("scripts").toFile(),
                checkout.resolve("scripts").toFile());
        program(checkout.resolve("1bit-os"), Files.readString(Places.home().resolve("1bit-os")));
        Shared.write(checkout.resolve("pom.xml"), "");
        Shared.write(checkout.resolve("image-builder/pom.xml"), "");
        Files.createDirectories(checkout.resolve("image-builder/src/main"));
    }

    private static void program(Path file, String text) throws IOException {
        assertThat(Shared.write(file, text).toFile().setExecutable(true, false)).isTrue();
    }

    /** A JDK and a Maven that only say who runs them. */
    private void install(String jdk, String maven) throws IOException {
        Shared.write(home.resolve(jdk + "/release"), "JAVA_VERSION=\"25.0.1\"\n");
        program(home.resolve(jdk + "/bin/javac"), "");
        program(home.resolve(jdk + "/bin/java"), "#!/bin/sh\necho \"java as $(id -u) for ${SUDO_HOME:-}\"\n");
        program(
                home.resolve(maven + "/mvn"),
                "#!/bin/sh\nid -u >>\"$HOME/builds\"; mkdir -p box-agent/target/box; touch image-builder/target/1bit-os.jar\n");
        Cli.finish(new ProcessBuilder("chown", "-R", NOBODY + ":" + NOBODY, home.toString()), "")
                .succeeded();
    }

    /** In a mount namespace in which the host's own JDKs and Maven are hidden. */
    private Cli.Result launch(Map<String, String> environment, String as) throws IOException {
        var builder =
                new ProcessBuilder("unshare", "--mount", "sh", "-ec", """
                for folder in /usr/lib/jvm /usr/share/maven /opt; do
                    if [ -d $folder ]; then mount -t tmpfs none $folder; fi
                done
                %s ./1bit-os flash""".formatted(as)).directory(checkout.toFile());
        builder.environment().clear();
        builder.environment().put("PATH", "/usr/bin:/bin");
        builder.environment().putAll(environment);
        return Cli.finish(builder, "").succeeded();
    }

    private void assertSudoBuildsAsTheCallerAndRunsAsRoot(List<String> builds) throws IOException {
        var sudo = Map.of("HOME", "/root", "SUDO_UID", NOBODY, "SUDO_GID", NOBODY, "SUDO_HOME", home.toString());
        assertThat(launch(sudo, "").out()).isEqualTo("java as 0 for " + home + "\n");
        assertThat(Files.readAllLines(home.resolve("builds"))).isEqualTo(builds);
        assertThat(Cli.finish(new ProcessBuilder("find", home.toString(), "-uid", "0"), "")
                        .succeeded()
                        .out())
                .isEmpty();
    }

    @Test
    void sudoFindsToolsInTheUsualPlacesOfTheCallersHome() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "changing user needs root");
        install(".jdks/25", ".sdkman/candidates/maven/current/bin");
        assertSudoBuildsAsTheCallerAndRunsAsRoot(List.of(NOBODY));
    }

    @Test
    void sudoFindsToolsAnywhereOnceTheCallerHasBuiltWithThem() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "changing user needs root");
        install("my jdk", "tools");
        launch(
                Map.of("HOME", home.toString(), "JAVA_HOME", home + "/my jdk", "PATH", home + "/tools:/usr/bin:/bin"),
                "setpriv --reuid=%s --regid=%1$s --clear-groups".formatted(NOBODY));
        Files.delete(checkout.resolve("image-builder/target/1bit-os.jar"));
        assertSudoBuildsAsTheCallerAndRunsAsRoot(List.of(NOBODY, NOBODY));
    }

    @Test
    void underSudoTheKeysAreTheCallersAndTheCacheIsNot() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "sudo makes root");
        var keys = Files.createDirectories(home.resolve(".config/1bit-os/keys"));
        var roots = Files.createDirectories(home.resolveSibling(home.getFileName() + "-root"));
        var cli = new Cli(home)
                .env("SUDO_HOME", home)
                .env("JDK_JAVA_OPTIONS", "-Duser.home=" + roots)
                .env("XDG_CONFIG_HOME", roots)
                // As with sudo -E.
                .env("HOME", home);
        List.of("ONEBIT_OS_KEYS", "ONEBIT_OS_CACHE", "XDG_CACHE_HOME").forEach(name -> cli.env(name, ""));
        try {
            cli.run("flash", "http://127.0.0.1:1/release/", "disk", "--yes").failed(2, "no key", keys.toString());
            assertThat(home.resolve(".cache")).doesNotExist();
            assertThat(roots.resolve(".cache/1bit-os")).exists();
        } finally {
            FileUtils.deleteDirectory(roots.toFile());
        }
    }

    @Test
    void theRealMavenGetsTheProxyAndItsLogin() throws IOException {
        Shared.write(checkout.resolve("pom.xml"), """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <parent><groupId>a</groupId><artifactId>absent</artifactId><version>1</version><relativePath/></parent>
                  <artifactId>a</artifactId>
                  <repositories><repository><id>central</id><url>https://127.0.0.1:1/</url></repository></repositories>
                </project>
                """);
        try (var proxy = new TestProxy()) {
            var builder = new ProcessBuilder(checkout.resolve("1bit-os").toString());
            builder.environment()
                    .putAll(Map.of(
                            "HOME", home.toString(),
                            "JAVA_HOME", System.getProperty("java.home"),
                            "MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -Duser.home=" + home,
                            "https_proxy", proxy.address(),
                            "no_proxy", "localhost, .inside.example"));
            assertThat(Cli.finish(builder, "").err()).contains("a:absent").doesNotContain("p@ss", "p%40ss");
            assertThat(proxy.requests).containsOnly("CONNECT 127.0.0.1:1");
        }
    }
}
