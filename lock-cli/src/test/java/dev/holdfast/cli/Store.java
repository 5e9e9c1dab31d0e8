package dev.holdfast.cli;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;

/** The five servers. */
enum Store {
    REDIS,
    ZOOKEEPER,
    ETCD,
    MARIADB,
    POSTGRES;

    Deployment start() {
        return switch (this) {
            case REDIS -> RedisServer.start();
            case ZOOKEEPER -> ZooKeeperServer.start();
            case ETCD -> EtcdServer.start();
            case MARIADB -> MariaDbServer.start();
            case POSTGRES -> PostgresServer.start();
        };
    }
}
