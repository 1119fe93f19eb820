package onebit.os.agent.gateway;

import java.io.StringWriter;
import java.time.Instant;
import java.util.Optional;
import onebit.os.agent.serving.Catalog;
import tools.jackson.core.JsonGenerator;

/** /v1/models and /v1/models/NAME, from the catalog alone. */
record ModelList(Router router, Dialect dialect) {
    String all() {
        var text = new StringWriter();
        var names = router.names();
        try (var json = JsonText.generator(text)) {
            json.writeStartObject();
            if (dialect == Dialect.OPENAI) {
                json.writeStringProperty("object", "list");
            } else {
                json.writeBooleanProperty("has_more", false);
                json.writeStringProperty("first_id", names.getFirst());
                json.writeStringProperty("last_id", names.getLast());
            }
            json.writeArrayPropertyStart("data");
            for (var name : names) {
                write(json, name);
            }
            json.writeEndArray().writeEndObject();
        }
        return text.toString();
    }

    String one(String asked) throws Refusal {
        var name = router.named(asked, Optional.empty()).orElseThrow(() -> router.notFound(asked));
        var text = new StringWriter();
        try (var json = JsonText.generator(text)) {
            write(json, name);
        }
        return text.toString();
    }

    private void write(JsonGenerator json, String name) {
        var entry = router.entry(name);
        long added = entry.map(Catalog.Entry::added).orElse(0L);
        json.writeStartObject().writeStringProperty("id", name);
        if (dialect == Dialect.OPENAI) {
            json.writeStringProperty("object", "model");
            json.writeNumberProperty("created", added);
            json.writeStringProperty("owned_by", "1bit-os");
        } else {
            json.writeStringProperty("type", "model");
            json.writeStringProperty("display_name", name);
            json.writeStringProperty("created_at", Instant.ofEpochSecond(added).toString());
        }
        router.kindOf(name).ifPresent(kind -> json.writeStringProperty("kind", Router.word(kind)));
        json.writeBooleanProperty("default", router.catalog().defaults().containsValue(name));
        json.writeArrayPropertyStart("aliases");
        for (var alias : router.catalog().aliases()) {
            if (alias.model().equals(name)) {
                json.writeString(alias.pattern());
            }
        }
        json.writeEndArray();
        entry.flatMap(Catalog.Entry::setup).ifPresent(setup -> {
            json.writeBooleanProperty("pictures", setup.sees());
            // Clients of llama-server look for the context size here.
            json.writeObjectPropertyStart("meta")
                    .writeNumberProperty("n_ctx", setup.context())
                    .writeEndObject();
        });
        json.writeEndObject();
    }
}
