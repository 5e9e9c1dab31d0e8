package dev.holdfast.spring.jpa;

import dev.holdfast.spring.Locked;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** A service with Boot's defaults: Tomcat, Hibernate, open-in-view and Flyway. */
@EnableAutoConfiguration
@Import({Bank.Teller.class, Bank.Requests.class})
class Bank {
    static ConfigurableApplicationContext start(String databaseUrl, String... properties) {
        return new SpringApplicationBuilder(Bank.class)
                .registerShutdownHook(false)
                .properties("server.address=127.0.0.1", "server.port=0", "spring.main.banner-mode=off")
                .properties("spring.datasource.url=" + databaseUrl)
                .properties("spring.flyway.locations=classpath:bank/flyway", "spring.liquibase.enabled=false")
                .properties(properties)
                .run();
    }

    /** Sends 100 requests, and returns their status codes. */
    static List<Integer> post(ApplicationContext bank, int threads, IntFunction<String> path) throws Exception {
        String base = "http://127.0.0.1:" + bank.getEnvironment().getProperty("local.server.port");
        try (HttpClient http = HttpClient.newHttpClient();
                ExecutorService senders = Executors.newFixedThreadPool(threads)) {
            List<Callable<Integer>> requests = IntStream.range(0, 100)
                    .mapToObj(i -> HttpRequest.newBuilder(URI.create(base + path.apply(i)))
                            .POST(HttpRequest.BodyPublishers.noBody())
                            .build())
                    .<Callable<Integer>>map(request -> () -> http.send(request, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .toList();
            return senders.invokeAll(requests).stream().map(Future::resultNow).toList();
        }
    }

    static class Teller {
        private final Accounts accounts;

        Teller(Accounts accounts) {
            this.accounts = accounts;
        }

        @Locked(value = "'account:' + #id", waitFor = "1m")
        @Transactional
        void findAndAdd(long id) {
            accounts.findById(id).orElseThrow().add(1);
        }

        @Locked(value = "'account:' + #id", waitFor = "1m")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void addInNewTransaction(long id) {
            accounts.findById(id).orElseThrow().add(1);
        }

        @Locked(value = "'account:' + #account.id", waitFor = "1m")
        @Transactional
        void add(Account account) {
            account.add(1);
        }

        @Locked(value = "{'account:' + #from.id, 'account:' + #to.id}", waitFor = "1m")
        @Transactional
        void transfer(Account from, Account to) {
            from.add(-1);
            to.add(1);
        }

        @Locked(value = "#name", waitFor = "1m")
        @Transactional
        void locked(String name, Runnable body) {
            body.run();
        }

        @Locked(value = "#name", waitFor = "1m")
        void lockedWithNoTransaction(String name, Runnable body) {
            body.run();
        }

        @Locked(value = "'account:' + #account.id", waitFor = "1m")
        @Transactional
        CompletableFuture<Void> addInFuture(Account account) {
            account.add(1);
            return CompletableFuture.completedFuture(null);
        }

        @Locked(value = "'account:' + #account.id", waitFor = "1m")
        Mono<Account> addInMono(Account account) {
            return Mono.fromSupplier(() -> {
                account.add(1);
                return accounts.save(account);
            });
        }
    }

    /** Each request reads its entities before it takes the lock. */
    @RestController
    record Requests(Accounts accounts, Teller teller) {
        @PostMapping("/{way}/{id}")
        void add(@PathVariable String way, @PathVariable long id) {
            Account account = accounts.findById(id).orElseThrow();
            switch (way) {
                case "found-again" -> teller.findAndAdd(id);
                case "passed" -> teller.add(account);
                case "future" -> teller.addInFuture(account).join();
                case "mono" -> teller.addInMono(account).block();
                default -> throw new IllegalArgumentException(way);
            }
        }

        @PostMapping("/transfer/{from}/{to}")
        void transfer(@PathVariable long from, @PathVariable long to) {
            teller.transfer(
                    accounts.findById(from).orElseThrow(), accounts.findById(to).orElseThrow());
        }
    }
}
